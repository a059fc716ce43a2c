// How soon the command starts.
import { atMost, interleave, time } from './support/figures.mjs'
import { succeed } from './support/launch.mjs'
import { folderWith, ISOMATRIX, NODE } from './support/workspace.mjs'

/** @type {import('./support/figures.mjs').Section} */
export default async function help({ smoke }) {
  const cwd = folderWith({ 'empty.cjs': '' })
  const ms = await interleave(smoke ? 1 : 21, {
    node: async () => (await succeed([NODE, 'empty.cjs'], { cwd })).wallMs,
    help: async () => (await succeed([...ISOMATRIX, '--help'], { cwd })).wallMs,
  })
  return [
    atMost('`isomatrix --help`', ms.help, ms.node, 3),
    { measure: 'beside an empty `node`', figure: time(ms.node) },
  ]
}
