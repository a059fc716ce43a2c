// The runner's memory over a long run.
import { megabytes, time } from './support/figures.mjs'
import { passTrials } from './support/isomatrix.mjs'
import { folderWith, ONE_CALL, sourcesOf } from './support/workspace.mjs'

/** @type {import('./support/figures.mjs').Section} */
export default async function trials({ smoke }) {
  const count = smoke ? 4 : 10_000
  const cwd = folderWith({ 'trivial.mjs': sourcesOf('').workload })
  const { peakBytes, wallMs } = await passTrials(['trivial.mjs', ...ONE_CALL, '--repeat', `${count}`], cwd, count)
  const measure = `the runner's peak memory over ${count} trials`
  return [
    { measure, figure: `${megabytes(peakBytes)}, in ${time(wallMs)}`, target: 'under 200 MB', met: peakBytes < 200e6 },
  ]
}
