// A default `check` of a healthy published addon.
import { join } from 'node:path'
import { EXTRA_CA_CERTS } from './support/environment.mjs'
import { interleave, time } from './support/figures.mjs'
import { succeed } from './support/launch.mjs'
import { folderWith, ISOMATRIX, ROOT } from './support/workspace.mjs'

const CHECK = [
  ...ISOMATRIX,
  'check',
  'bufferutil@4.0.9',
  join(ROOT, 'harness/packages/shipped/workloads/bufferutil.cjs'),
]
const BRIEF_CHECK = [...CHECK, '--mode', 'serial', '--repeat', '1']

/** @type {import('./support/figures.mjs').Section} */
export default async function check({ smoke }) {
  // This first run may download the package, which is not what is measured.
  await succeed(['env', `NODE_EXTRA_CA_CERTS=${EXTRA_CA_CERTS}`, ...BRIEF_CHECK], { cwd: folderWith() })
  const { ms } = await interleave(smoke ? 1 : 3, {
    ms: async () => (await succeed(smoke ? BRIEF_CHECK : CHECK, { cwd: folderWith() })).wallMs,
  })
  return [{ measure: 'a default `check` of bufferutil', figure: time(ms), target: 'at most 30 s', met: ms <= 30_000 }]
}
