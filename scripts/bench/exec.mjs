// What `exec` adds to a suite's time, and its memory while the command floods its output.
import { join } from 'node:path'
import { EXTRA_CA_CERTS } from './support/environment.mjs'
import { megabytes } from './support/figures.mjs'
import { succeed } from './support/launch.mjs'
import { sideBySide } from './support/side-by-side.mjs'
import { copiesOf, folderWith, ISOMATRIX, ROOT, sourcesOf, VITEST } from './support/workspace.mjs'

const EXEC = [...ISOMATRIX, 'exec', '--']
const MAX_BYTES = 150e6
const AT_ONCE = 20

/** @type {import('./support/figures.mjs').Section} */
export default async function exec({ smoke }) {
  /** @param {string} measure @param {string} cwd @param {number} factor */
  const compare = (measure, cwd, factor) =>
    sideBySide(measure, {
      prefix: () => EXEC,
      command: [...VITEST, '--testTimeout=0'],
      cwd,
      rounds: smoke ? 1 : 3,
      factor,
    })
  const [files, callingFiles, many, most] = smoke ? [2, 1, 40, 40] : [100, 20, 200_000, 1_000_000]
  /** @param {number} count */
  const calls = (count) => `${count.toLocaleString('en')} async calls`
  /** @param {number} count @param {string} setUp @param {string} call */
  const calling = (count, setUp, call) =>
    copiesOf(
      callingFiles,
      sourcesOf(`
        const require = process.getBuiltinModule('node:module').createRequire(import.meta.url)
        ${setUp}
        for (let round = 0; round < ${count / callingFiles / AT_ONCE}; round++) await Promise.all(Array.from({ length: ${AT_ONCE} }, () => ${call}))
      `).vitest,
    )

  const plain = folderWith(copiesOf(files, sourcesOf('').vitest))
  /** @param {number} count @param {number} bytes */
  const compressing = async (count, bytes) => {
    const text = `require('node:fs').readFileSync(${JSON.stringify(join(ROOT, 'package-lock.json'))}).subarray(0, ${bytes})`
    const cwd = folderWith({
      'package.json': '{ "dependencies": { "snappy": "7.3.3" } }',
      ...calling(count, `const { compress } = require('snappy'), text = ${text}`, 'compress(text)'),
    })
    await succeed(['env', `NODE_EXTRA_CA_CERTS=${EXTRA_CA_CERTS}`, 'npm', 'install', '--ignore-scripts'], { cwd })
    return compare(`One with ${calls(count)} that each compress ${bytes / 1000} kB`, cwd, 1.05)
  }
  // These calls do no work, so they leave the largest share to what `exec` records of them.
  const addon = JSON.stringify(join(ROOT, 'fixtures/build/bad-input.node'))
  const idling = folderWith(calling(most, `const { widthLater } = require(${addon})`, 'widthLater(0)'))
  return [
    await compare(`A Vitest suite of ${files} files under exec`, plain, 1.03),
    await compressing(many, 32_000),
    await compressing(most, 1000),
    await compare(`One with ${calls(most)} that do nothing`, idling, 1.05),
    await flooding(smoke ? 1e6 : 2e9),
  ]
}

/**
 * The shell and `head` are tiny, so the largest process is the runner.
 * @param {number} printed
 */
async function flooding(printed) {
  const flood = ['sh', '-c', `head -c ${printed / 2} /dev/zero; head -c ${printed / 2} /dev/zero >&2`]
  const { peakBytes, stdout } = await succeed(['sh', '-c', '"$@" 2>&1 | wc -c', 'sh', ...EXEC, ...flood])
  if (Number(stdout) < printed) throw new Error(`Only ${stdout.trim()} of ${printed} bytes came through exec.`)
  return {
    measure: `The runner's peak while its command prints ${megabytes(printed)}`,
    figure: megabytes(peakBytes),
    target: `under ${megabytes(MAX_BYTES)}`,
    met: peakBytes < MAX_BYTES,
  }
}
