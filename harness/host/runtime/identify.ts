import { realpathSync } from 'node:fs'
import { basename, resolve } from 'node:path'
import { execa } from 'execa'
import type { Runtime } from '../../model/cell.js'
import { UsageError } from '../../model/errors.js'
import { findProgram } from '../tools.js'
import { NODE } from './node.js'

const ANSWER_TIMEOUT_MS = 60_000

/**
 * Asks each Node binary for its version. A name without a slash is also looked for on PATH.
 * Builds of one version are told apart by a number, as in `node 24.1.0 #2`.
 */
export async function identifyRuntimes(names: string[], baseDir: string, what: string): Promise<Runtime[]> {
  const paths = names.map((name) => locate(name, baseDir, what))
  const realPaths = paths.map((path) => realpathSync(path))
  const distinct = paths.filter((path, index) => realPaths.indexOf(realpathSync(path)) === index)
  const runtimes = await Promise.all(distinct.map(async (path) => ({ path, label: await labelOf(path, what) })))
  return runtimes.map(({ path, label }, index) => {
    const earlier = runtimes.slice(0, index).filter((other) => other.label === label).length
    return { path, label: earlier === 0 ? label : `${label} #${earlier + 1}` }
  })
}

function locate(name: string, baseDir: string, what: string): string {
  const path = findProgram(resolve(baseDir, name)) ?? (name === basename(name) ? findProgram(name) : null)
  if (path !== null) return resolve(path)
  throw new UsageError(
    `The runtime "${name}" in ${what} is not a program that can be run. ` +
      `Give the path of a Node binary, such as ${process.execPath}.`,
  )
}

async function labelOf(path: string, what: string): Promise<string> {
  const { stdout, stderr, failed, shortMessage } = await execa(path, NODE.versionArguments, {
    reject: false,
    stdin: 'ignore',
    timeout: ANSWER_TIMEOUT_MS,
    killSignal: 'SIGKILL',
  })
  const version = NODE.versionIn(stdout ?? '')
  if (!failed && version !== null) return `${NODE.name} ${version}`
  const [answer] = (stderr || stdout || shortMessage || 'nothing').split('\n')
  throw new UsageError(
    `The runtime ${path} in ${what} is not a working Node: --version gave "${answer}". Give the path of a Node binary.`,
  )
}
