import { readdirSync } from 'node:fs'
import { basename, dirname } from 'node:path'

/**
 * The living Node processes of the command that keeps its notes in this folder. Each holds a file beside the folder,
 * which goes when the process does, so none of these pids can be another's.
 */
export function markedProcesses(folder: string): number[] {
  const prefix = `${basename(folder)}.`
  return readdirSync(dirname(folder))
    .filter((name) => name.startsWith(prefix))
    .map((name) => Number(name.slice(prefix.length)))
    .filter((pid) => Number.isInteger(pid) && pid > 0)
}
