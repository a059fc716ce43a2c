// What `exec` adds to a suite's wall time, and its memory while the command floods its output.
import { join } from 'node:path'
import { atMost, interleave, median, megabytes, time } from './support/figures.mjs'
import { succeed } from './support/launch.mjs'
import { copiesOf, folderWith, ISOMATRIX, ROOT, sourcesOf, VITEST } from './support/workspace.mjs'

const EXEC = [...ISOMATRIX, 'exec', '--']
const MAX_BYTES = 150e6

/** @type {import('./support/figures.mjs').Section} */
export default async function exec({ smoke }) {
  const count = smoke ? 2 : 100
  const cwd = folderWith(copiesOf(count, sourcesOf('').vitest))
  /** @type {Record<'bare' | 'exec', number[]>} */
  const cpu = { bare: [], exec: [] }
  /** @param {string[]} command @param {number[]} cpuTimes */
  const wallOf = async (command, cpuTimes) => {
    const { wallMs, cpuMs } = await succeed(command, { cwd })
    cpuTimes.push(cpuMs)
    return wallMs
  }
  const ms = await interleave(smoke ? 1 : 3, {
    bare: () => wallOf(VITEST, cpu.bare),
    exec: () => wallOf([...EXEC, ...VITEST], cpu.exec),
  })

  // The shell and `head` are tiny, so the largest process is the runner.
  const printed = smoke ? 1e6 : 2e9
  const flood = ['sh', '-c', `head -c ${printed / 2} /dev/zero; head -c ${printed / 2} /dev/zero >&2`]
  const { peakBytes, stdout } = await succeed(['sh', '-c', '"$@" 2>&1 | wc -c', 'sh', ...EXEC, ...flood], { cwd })
  if (Number(stdout) < printed) throw new Error(`Only ${stdout.trim()} of ${printed} bytes came through exec.`)
  return [
    atMost(`Wall time for a Vitest suite of ${count} files under exec`, ms.exec, ms.bare, 1.05),
    { measure: 'beside the bare suite', figure: time(ms.bare) },
    atMost('CPU time for that suite under exec', median(cpu.exec), median(cpu.bare), 1.05),
    { measure: 'beside the bare suite', figure: time(median(cpu.bare)) },
    ...(await asyncCalls(smoke)),
    {
      measure: `The runner's peak while its command prints ${megabytes(printed)}`,
      figure: megabytes(peakBytes),
      target: `under ${megabytes(MAX_BYTES)}`,
      met: peakBytes < MAX_BYTES,
    },
  ]
}

/**
 * The calls do no work, so that they leave the largest share to what `exec` records of them.
 * @param {boolean} smoke
 */
async function asyncCalls(smoke) {
  const [files, rounds, atOnce] = smoke ? [1, 2, 10] : [20, 2500, 20]
  const cwd = folderWith(
    copiesOf(
      files,
      sourcesOf(`
        const require = process.getBuiltinModule('node:module').createRequire(import.meta.url)
        const { widthLater } = require(${JSON.stringify(join(ROOT, 'fixtures/build/bad-input.node'))})
        for (let round = 0; round < ${rounds}; round++) await Promise.all(Array.from({ length: ${atOnce} }, () => widthLater(0)))
      `).vitest,
    ),
  )
  const suite = [...VITEST, '--testTimeout=0']
  /** @param {string[]} command */
  const cpuOf = async (command) => (await succeed(command, { cwd })).cpuMs
  const ms = await interleave(smoke ? 1 : 3, { bare: () => cpuOf(suite), exec: () => cpuOf([...EXEC, ...suite]) })
  const calls = (files * rounds * atOnce).toLocaleString('en')
  return [
    atMost(`CPU time for ${files} files that make ${calls} async native calls, under exec`, ms.exec, ms.bare, 1.05),
    { measure: 'beside the bare suite', figure: time(ms.bare) },
  ]
}
