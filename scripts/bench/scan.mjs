// A `scan` of an application with ten addons, beside a default `check` of each, or beside an earlier release's scan.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { earlierRelease } from './support/earlier-release.mjs'
import { EXTRA_CA_CERTS } from './support/environment.mjs'
import { atMost, time } from './support/figures.mjs'
import { launch, succeed } from './support/launch.mjs'
import { folderWith, ISOMATRIX, ROOT } from './support/workspace.mjs'

/** @type {import('./support/figures.mjs').Section} */
export default async function scan({ smoke, against }) {
  const whole = readFileSync(join(ROOT, 'fixtures/real-addons/app.json'), 'utf8')
  const cwd = folderWith({ 'package.json': smoke ? '{ "dependencies": { "bufferutil": "4.0.9" } }' : whole })
  await succeed(['env', `NODE_EXTRA_CA_CERTS=${EXTRA_CA_CERTS}`, 'npm', 'install', '--ignore-scripts'], { cwd })

  /** @param {string[]} isomatrix @param {string[]} args */
  const timed = async (isomatrix, ...args) => {
    const out = join(folderWith(), 'run')
    const { wallMs } = await launch([...isomatrix, ...args, '--out', out, ...(smoke ? ['--mode', 'serial'] : [])], {
      cwd,
    })
    /** @type {import('../../harness/model/result.js').RunResult} */
    const result = JSON.parse(readFileSync(join(out, 'result.json'), 'utf8'))
    if (![0, 1, 3].includes(result.exitCode))
      throw new Error(`isomatrix ${args.join(' ')} exited with ${result.exitCode}.`)
    return { wallMs, result }
  }
  // Each side is hundreds of trials, so one round is steady enough.
  const { wallMs, result } = await timed(ISOMATRIX, 'scan')
  if (against !== undefined) {
    const earlier = await timed(await earlierRelease(against), 'scan')
    return [atMost('one `scan` of ten addons, over the earlier one', wallMs, earlier.wallMs, 0.7)]
  }
  const targets = (result.scan ?? []).map(({ target }) => target)
  let checksMs = 0
  for (const target of targets) checksMs += (await timed(ISOMATRIX, 'check', target)).wallMs
  return [
    { measure: `a default \`check\` of each of ${targets.length} addons`, figure: time(checksMs) },
    atMost('one `scan` of them', wallMs, checksMs, 0.5),
  ]
}
