// What `exec --stress` costs on the suites of real projects. The first run downloads them.
import { installSuite, REAL_SUITES } from '../lib/real-suites.mjs'
import { atMost, interleave, median, time } from './support/figures.mjs'
import { succeed } from './support/launch.mjs'
import { folderWith, ISOMATRIX, NODE } from './support/workspace.mjs'

/** @type {import('./support/figures.mjs').Section} */
export default async function stress({ smoke }) {
  if (smoke) return [{ measure: 'exec --stress', figure: 'left out, since it downloads projects' }]
  const rows = []
  for (const suite of REAL_SUITES) {
    const cwd = installSuite(suite)
    /** @type {Record<'bare' | 'stress', number[]>} */
    const cpu = { bare: [], stress: [] }
    /** @param {'bare' | 'stress'} way @param {string[]} start */
    const wallOf = async (way, start) => {
      const { wallMs, cpuMs } = await succeed([...start, NODE, ...suite.args], { cwd })
      cpu[way].push(cpuMs)
      return wallMs
    }
    const ms = await interleave(3, {
      bare: () => wallOf('bare', []),
      stress: () => wallOf('stress', [...ISOMATRIX, 'exec', '--stress', '--out', folderWith(), '--']),
    })
    rows.push(
      atMost(`Wall time for the suite of ${suite.name} (${suite.runner}) under stress`, ms.stress, ms.bare, 2),
      atMost('its CPU time', median(cpu.stress), median(cpu.bare), 2),
      { measure: 'beside the bare suite', figure: `${time(ms.bare)}, and ${time(median(cpu.bare))} of CPU` },
    )
  }
  return rows
}
