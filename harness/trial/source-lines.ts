// Adds file and line to frames in binaries that have debug information, if elfutils or gdb is installed. Both read the
// binary after the cell has gone: attaching either to the live process takes longer than a deadlock verdict may.
import { basename } from 'node:path'
import { execa } from 'execa'
import type { Place } from '../host/host.js'
import { findProgram } from '../host/tools.js'

const PATIENCE_MS = 15_000

export async function sourceLines(frames: Place[]): Promise<Map<Place, string>> {
  const lines = new Map<Place, string>()
  // Node's own line table is large, and its frames are not the ones to fix.
  const wanted = frames.filter(
    ({ lineAddress, library = '' }) => lineAddress !== undefined && !/^(lib)?node(\.so|$)/.test(basename(library)),
  )
  for (const library of new Set(wanted.map((frame) => frame.library as string))) {
    const own = wanted.filter((frame) => frame.library === library)
    const addresses = [...new Set(own.map((frame) => frame.lineAddress as number))]
    const found = await lookUp(
      library,
      addresses.map((address) => `0x${address.toString(16)}`),
    )
    for (const frame of own) {
      const line = found[addresses.indexOf(frame.lineAddress as number)]
      if (line) lines.set(frame, line)
    }
  }
  return lines
}

async function lookUp(library: string, addresses: string[]): Promise<(string | undefined)[]> {
  const run = async (program: string, parameters: string[]): Promise<string[]> => {
    const options = {
      reject: false,
      timeout: PATIENCE_MS,
      killSignal: 'SIGKILL',
      stdin: 'ignore',
      env: { DEBUGINFOD_URLS: '' },
    } as const
    const { failed, stdout } = await execa(program, parameters, options)
    const answers = failed ? [] : stdout.split('\n')
    return answers.length === addresses.length ? answers : []
  }
  const elfutils = findProgram('eu-addr2line')
  if (elfutils)
    return (await run(elfutils, ['-s', '-e', library, ...addresses])).map(
      (answer) => /^[^?].*?:[1-9]\d*/.exec(answer)?.[0],
    )
  const gdb = findProgram('gdb')
  if (!gdb) return []
  const answers = await run(gdb, [
    '-nx',
    '-batch',
    '-iex',
    'set auto-load off',
    ...addresses.flatMap((address) => ['-ex', `info line *${address}`]),
    library,
  ])
  return answers
    .map((answer) => /^Line (\d+) of "(.*?)"/.exec(answer))
    .map((match) => (match ? `${basename(match[2] as string)}:${match[1]}` : undefined))
}
