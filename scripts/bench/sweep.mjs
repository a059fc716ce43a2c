// What a whole sweep of a healthy published addon costs for each site.
import { join } from 'node:path'
import { EXTRA_CA_CERTS } from './support/environment.mjs'
import { interleave, time } from './support/figures.mjs'
import { succeed } from './support/launch.mjs'
import { folderWith, ISOMATRIX, ROOT } from './support/workspace.mjs'

const WORKLOAD = join(ROOT, 'harness/packages/shipped/workloads/lightningcss.cjs')
const CHECK = [
  ...ISOMATRIX,
  'check',
  'lightningcss@1.30.1',
  WORKLOAD,
  '--workload',
  'lightningcss',
  '--reporter',
  'json',
]
const BRIEF_CHECK = [...CHECK, '--mode', 'serial', '--repeat', '1']
/** A site that takes a process of its own costs at least this much. */
const TARGET_MS = 150

/** @type {import('./support/figures.mjs').Section} */
export default async function sweep({ smoke }) {
  // This first run may download the package, which is not what is measured.
  await succeed(['env', `NODE_EXTRA_CA_CERTS=${EXTRA_CA_CERTS}`, ...BRIEF_CHECK], { cwd: folderWith() })
  let swept = { sites: { stopped: 0 }, stops: 0, processes: 0 }
  const { whole, without } = await interleave(smoke ? 1 : 3, {
    async whole() {
      const { cpuMs, stdout } = await succeed([...CHECK, '--mode', 'stop-sweep'], { cwd: folderWith() })
      swept = JSON.parse(stdout).cells[0].sweep
      return cpuMs
    },
    without: async () => (await succeed(BRIEF_CHECK, { cwd: folderWith() })).cpuMs,
  })
  const ms = (whole - without) / swept.sites.stopped
  return [
    {
      measure: 'CPU time for each site in a whole sweep of lightningcss',
      figure: `${time(ms)}; ${swept.sites.stopped} sites, ${swept.stops} stops, ${swept.processes} processes`,
      target: `under ${TARGET_MS} ms`,
      met: ms < TARGET_MS,
    },
  ]
}
