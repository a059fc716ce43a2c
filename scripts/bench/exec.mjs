// What `exec` adds to a suite's wall time, and its memory while the command floods its output.
import { atMost, interleave, megabytes, time } from './support/figures.mjs'
import { succeed } from './support/launch.mjs'
import { copiesOf, folderWith, ISOMATRIX, sourcesOf, VITEST } from './support/workspace.mjs'

const EXEC = [...ISOMATRIX, 'exec', '--']
const MAX_BYTES = 150e6

/** @type {import('./support/figures.mjs').Section} */
export default async function exec({ smoke }) {
  const count = smoke ? 2 : 100
  const cwd = folderWith(copiesOf(count, sourcesOf('').vitest))
  /** @param {string[]} command */
  const wallOf = async (command) => (await succeed(command, { cwd })).wallMs
  const ms = await interleave(smoke ? 1 : 3, { bare: () => wallOf(VITEST), exec: () => wallOf([...EXEC, ...VITEST]) })

  // The shell and `head` are tiny, so the largest process is the runner.
  const printed = smoke ? 1e6 : 2e9
  const flood = ['sh', '-c', `head -c ${printed / 2} /dev/zero; head -c ${printed / 2} /dev/zero >&2`]
  const { peakBytes, stdout } = await succeed(['sh', '-c', '"$@" 2>&1 | wc -c', 'sh', ...EXEC, ...flood], { cwd })
  if (Number(stdout) < printed) throw new Error(`Only ${stdout.trim()} of ${printed} bytes came through exec.`)
  return [
    atMost(`Wall time for a Vitest suite of ${count} files under exec`, ms.exec, ms.bare, 1.1),
    { measure: 'beside the bare suite', figure: time(ms.bare) },
    {
      measure: `The runner's peak while its command prints ${megabytes(printed)}`,
      figure: megabytes(peakBytes),
      target: `under ${megabytes(MAX_BYTES)}`,
      met: peakBytes < MAX_BYTES,
    },
  ]
}
