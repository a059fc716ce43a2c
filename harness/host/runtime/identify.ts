import { realpathSync } from 'node:fs'
import { basename, resolve } from 'node:path'
import { execa } from 'execa'
import type { Runtime } from '../../model/cell.js'
import { UsageError } from '../../model/errors.js'
import { findProgram } from '../programs.js'
import type { RuntimeAdapter } from './adapter.js'
import { ADAPTERS } from './adapters.js'

const ANSWER_TIMEOUT_MS = 60_000
const ADVICE = 'Give the path of a Node, Bun or Deno binary'

/**
 * Asks each binary for its version. A name without a slash is also looked for on PATH.
 * Builds of one version are told apart by a number, as in `node 24.1.0 #2`.
 */
export async function identifyRuntimes(names: string[], baseDir: string, what: string): Promise<Runtime[]> {
  const paths = names.map((name) => locate(name, baseDir, what))
  const realPaths = paths.map((path) => realpathSync(path))
  const distinct = paths.filter((path, index) => realPaths.indexOf(realpathSync(path)) === index)
  const runtimes = await Promise.all(distinct.map((path) => identify(path, what)))
  return runtimes.map(({ path, label }, index) => {
    const earlier = runtimes.slice(0, index).filter((other) => other.label === label).length
    return { path, label: earlier === 0 ? label : `${label} #${earlier + 1}` }
  })
}

function locate(name: string, baseDir: string, what: string): string {
  const path = findProgram(resolve(baseDir, name)) ?? (name === basename(name) ? findProgram(name) : null)
  if (path !== null) return resolve(path)
  throw new UsageError(
    `The runtime "${name}" in ${what} is not a program that can be run. ` + `${ADVICE}, such as ${process.execPath}.`,
  )
}

async function identify(path: string, what: string): Promise<Runtime> {
  const answers: string[] = []
  for (const adapter of ADAPTERS) {
    const { stdout, stderr, failed, shortMessage, timedOut } = await ask(path, adapter.versionArguments)
    const version = failed ? null : adapter.versionIn(stdout ?? '')
    if (version !== null) return { path: await behindLauncher(path, adapter), label: `${adapter.name} ${version}` }
    answers.push(stderr || stdout || shortMessage || 'nothing')
    if (timedOut) break
  }
  throw new UsageError(
    `The runtime ${path} in ${what} is not a working Node: --version gave "${answers[0]?.split('\n')[0]}". ${ADVICE}.`,
  )
}

/** The `deno` that npm installs is a Node script, whose child is the real one. A cell must be the process that we start. */
async function behindLauncher(path: string, { printOwnPath }: RuntimeAdapter): Promise<string> {
  if (!printOwnPath || !/\.[cm]?js$/.test(realpathSync(path))) return path
  return findProgram((await ask(path, printOwnPath)).stdout ?? '') ?? path
}

const ask = (path: string, parameters: string[]) =>
  execa(path, parameters, { reject: false, stdin: 'ignore', timeout: ANSWER_TIMEOUT_MS, killSignal: 'SIGKILL' })
