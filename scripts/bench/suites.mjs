// What `exec` and `exec --stress` cost on the suites of real projects. The first run downloads them.
import { installSuite, REAL_SUITES } from '../lib/real-suites.mjs'
import { EXTRA_CA_CERTS } from './support/environment.mjs'
import { sideBySide } from './support/side-by-side.mjs'
import { folderWith, ISOMATRIX, NODE } from './support/workspace.mjs'

/** @type {[flags: string[], factor: number][]} */
const WAYS = [
  [[], 1.03],
  [['--stress'], 1.5],
]

/** @type {import('./support/figures.mjs').Section} */
export default async function suites({ smoke }) {
  const rows = []
  for (const suite of smoke ? REAL_SUITES.slice(-1) : REAL_SUITES) {
    const cwd = installSuite(suite, { NODE_EXTRA_CA_CERTS: EXTRA_CA_CERTS })
    for (const [flags, factor] of WAYS) {
      const prefix = () => [...ISOMATRIX, 'exec', ...flags, '--out', folderWith(), '--']
      const measure = `The suite of ${suite.name} (${suite.runner}) under ${['exec', ...flags].join(' ')}`
      rows.push(
        await sideBySide(measure, { prefix, command: [NODE, ...suite.args], cwd, rounds: smoke ? 1 : 2, factor }),
      )
    }
  }
  return rows
}
