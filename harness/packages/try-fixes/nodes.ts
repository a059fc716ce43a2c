// Tries other versions of Node.
import { basename } from 'node:path'
import { gt, major, maxSatisfying, prerelease, satisfies } from 'semver'
import { findCommand, withLocalPrograms } from '../../host/programs.js'
import { identifyRuntimes } from '../../host/runtime/identify.js'
import { installNode, nodeVersions } from '../registry/node.js'
import type { Bench } from './bench.js'
import { orSkipped } from './bench.js'

const SUPPORTED_MAJORS = 3
/** From this major on, each gets long-term support. Before it, only the even ones do. */
const FIRST_YEARLY = 27

/** Those in the range that the finding asks for, if it asks for one. `published` is oldest first. */
export function nodesToTry(current: string, published: string[], range = '*'): string[] {
  const usual = usualNodes(current, published).filter((version) => satisfies(version, range))
  return usual.length > 0 || range === '*' ? usual : [maxSatisfying(published, range) ?? []].flat()
}

/** The newest of this major, then of each newer supported one, then of each older. */
function usualNodes(current: string, published: string[]): string[] {
  const newest = new Map(published.filter((one) => !prerelease(one)).map((one) => [major(one), one]))
  const lasting = [...newest].filter(([number]) => number % 2 === 0 || number >= FIRST_YEARLY).slice(-SUPPORTED_MAJORS)
  const own = newest.get(major(current))
  return [
    ...(own && gt(own, current) ? [own] : []),
    ...lasting.flatMap(([number, version]) => (number > major(current) ? version : [])),
    ...lasting.flatMap(([number, version]) => (number < major(current) ? version : [])).reverse(),
  ]
}

/** Stops at the first that works. */
export async function tryNodes(bench: Bench): Promise<void> {
  const { folder: cwd, session } = bench
  const options = { cwd, signal: session.signal, onInstall: ([spec]: string[]) => session.say(`  Installing ${spec}`) }
  const [program = '', ...words] = bench.argv
  if (/^(bun|deno)x?(\.exe)?$/.test(basename(program))) return
  const { fixes, cause } = bench.finding
  const range = fixes.find(({ node }) => node)?.node
  // Advice with a command also needs a new install, which is not tried on another Node.
  const answers = fixes.find(
    ({ kind, node, command }) => kind === 'runtime' && !command && (node || cause?.code === 'runtime-bug'),
  )
  const isNode = /^node(\.exe)?$/.test(basename(program))
  const versions = await orSkipped(bench, 'runtime', 'another Node', async () =>
    nodesToTry(await versionInUse(bench, isNode ? program : 'node'), await nodeVersions(options), range),
  )
  for (const version of versions ?? []) {
    const title = `Node ${version}`
    const path = await orSkipped(bench, 'runtime', title, () => installNode(version, options))
    if (path === null) continue
    const variation = { runtime: { path, label: `node ${version}` }, ...(isNode && { argv: ['node', ...words] }) }
    if (await bench.attempt({ title, fix: { kind: 'runtime', text: `Use Node ${version}.` }, answers, variation }))
      return
  }
}

async function versionInUse({ cell, folder }: Bench, name: string): Promise<string> {
  const isChosen = name === 'node' && !cell.command?.usesOwnNode
  const path = isChosen ? null : findCommand(name, folder, withLocalPrograms(folder, process.env.PATH))
  const [runtime = cell.runtime] = path === null ? [] : await identifyRuntimes([path], folder, 'the command')
  return runtime.label.split(' ')[1] as string
}
