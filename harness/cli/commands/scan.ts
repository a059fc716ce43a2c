import { UsageError } from '../../model/errors.js'
import { counted } from '../../model/quantities.js'
import { type Addon, findAddons } from '../../packages/discover/addons.js'
import { type ProjectTree, readProjectTree } from '../../packages/discover/project-tree.js'
import { matchName } from '../../plan/config/names.js'
import { pad, widthOf } from '../../reporters/text/columns.js'
import { visible, withoutLogCommands } from '../../reporters/text/escape.js'
import type { Invocation } from '../invocation.js'
import { sayLine as say } from '../say.js'

export default async function scan({ args: [folder = '.'], tests, flags, overrides }: Invocation): Promise<number> {
  if (flags.list && tests) throw new UsageError('--list runs nothing, so it takes no command. Leave one of them out.')
  if (flags.list) return list(folder, { flags, overrides })
  // A listing does not wait for what only a run needs.
  const [{ runScan }, { reportedRun }, { scopeOf }] = await Promise.all([
    import('../../packages/scan/run-scan.js'),
    import('../reported-run.js'),
    import('../scope.js'),
  ])
  const request = {
    folder,
    command: tests,
    overrides,
    ...scopeOf(flags),
    configFile: flags.config as string | undefined,
    expectFile: flags.expect as string | undefined,
    recordFile: flags.record as string | undefined,
    say,
  }
  return reportedRun(overrides.reporters ?? [], (attachments) => runScan(request, attachments))
}

function list(folder: string, { flags, overrides }: Omit<Invocation, 'args'>): number {
  const idle = ['record', 'expect', 'shard', 'out'].find((flag) => flag in flags || flag in overrides)
  if (idle) throw new UsageError(`--list runs nothing, so it takes no --${idle}. Leave one of them out.`)
  const format = matchName(overrides.reporters?.join() ?? 'pretty', ['pretty', 'json'], 'reporter', 'scan --list')
  const tree = readProjectTree(folder)
  const addons = findAddons(tree)
  const scan = addons.map(({ name, version, via }) => ({ target: name, version, via }))
  process.stdout.write(format === 'json' ? `${JSON.stringify({ scan }, null, 2)}\n` : listing(addons, tree))
  for (const gap of tree.gaps) say(`The list may be incomplete. ${gap}`)
  return 0
}

function listing(addons: Addon[], { packages }: ProjectTree): string {
  const titles = addons.map(({ name, version }) => visible(`${name} ${version ?? ''}`))
  const width = Math.max(0, ...titles.map(widthOf))
  const lines = addons.map(({ via, missing }, index) => {
    const source = via.length > 0 ? `via ${via.join(' > ')}` : "the project's own"
    return `  ${pad(titles[index] as string, width)}  ${visible(source)}${missing ? '  (no binary was built or installed)' : ''}`
  })
  const found = addons.length > 0 ? counted(addons.length, 'native addon') : 'No native addons'
  return withoutLogCommands(`${[`${found} among ${counted(packages.size, 'package')}.`, ...lines].join('\n')}\n`)
}
