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
      rounds: smoke ? 1 : 4,
      factor,
    })
  const [files, callingFiles, rounds] = smoke ? [2, 1, 2] : [100, 20, 2500]
  const calls = `${(callingFiles * rounds * AT_ONCE).toLocaleString('en')} async calls`
  /** @param {string} setUp @param {string} call */
  const calling = (setUp, call) =>
    copiesOf(
      callingFiles,
      sourcesOf(`
        const require = process.getBuiltinModule('node:module').createRequire(import.meta.url)
        ${setUp}
        for (let round = 0; round < ${rounds}; round++) await Promise.all(Array.from({ length: ${AT_ONCE} }, () => ${call}))
      `).vitest,
    )

  const plain = folderWith(copiesOf(files, sourcesOf('').vitest))
  const compressing = folderWith({
    'package.json': '{ "dependencies": { "snappy": "7.3.3" } }',
    ...calling(`const { compress } = require('snappy'), text = Buffer.from('a kite '.repeat(150))`, 'compress(text)'),
  })
  await succeed(['env', `NODE_EXTRA_CA_CERTS=${EXTRA_CA_CERTS}`, 'npm', 'install', '--ignore-scripts'], {
    cwd: compressing,
  })
  // These calls do no work, so they leave the largest share to what `exec` records of them.
  const addon = JSON.stringify(join(ROOT, 'fixtures/build/bad-input.node'))
  const idling = folderWith(calling(`const { widthLater } = require(${addon})`, 'widthLater(0)'))
  return [
    await compare(`A Vitest suite of ${files} files under exec`, plain, 1.03),
    await compare(`One with ${calls} that each compress 1 kB`, compressing, 1.05),
    await compare(`One with ${calls} that do nothing`, idling, 1.05),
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
