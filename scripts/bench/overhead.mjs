// CPU time for trivial files, each in a process of its own, two at a time.
import { atMost, interleave, time, timeBeside } from './support/figures.mjs'
import { passTrials } from './support/isomatrix.mjs'
import { succeed } from './support/launch.mjs'
import { copiesOf, folderWith, NODE, NODE_TEST, ONE_CALL, sourcesOf, VITEST } from './support/workspace.mjs'

/** @type {import('./support/figures.mjs').Section} */
export default async function overhead({ smoke }) {
  const count = smoke ? 2 : 100
  const sources = sourcesOf('')
  const names = Object.keys(copiesOf(count, ''))
  const workloads = folderWith({ ...copiesOf(count, sources.workload), list: names.join('\n') })
  const nodeTests = folderWith(copiesOf(count, sources.node))
  const vitestTests = folderWith(copiesOf(count, sources.vitest))
  /** @param {Promise<{ cpuMs: number }>} run */
  const cpuOf = async (run) => (await run).cpuMs

  const ms = await interleave(smoke ? 1 : 3, {
    floor: () => cpuOf(succeed(['xargs', '-a', 'list', '-P2', '-n1', NODE], { cwd: workloads })),
    isomatrix: () => cpuOf(passTrials([...names, ...ONE_CALL, '--jobs', '2'], workloads, count)),
    node: () => cpuOf(succeed([...NODE_TEST, '--test-concurrency=2', ...names], { cwd: nodeTests })),
    vitest: () => cpuOf(succeed([...VITEST, '--pool=forks', '--maxWorkers=2'], { cwd: vitestTests })),
  })
  return [
    atMost(`CPU time for ${count} trivial files`, ms.isomatrix, ms.floor, 1.2),
    { measure: 'beside the floor, `xargs -P2 -n1 node`', figure: time(ms.floor) },
    { measure: 'beside `node --test`', figure: timeBeside(ms.node, ms.floor) },
    { measure: 'beside Vitest forks', figure: timeBeside(ms.vitest, ms.floor) },
  ]
}
