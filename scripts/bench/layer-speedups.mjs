// The rows for what layers.mjs measures.
import { measureLayerSpeedups } from './layers.mjs'
import { besideBareLoop } from './support/bare-loop.mjs'
import { speedUp } from './support/figures.mjs'

/** @type {import('./support/figures.mjs').Section} */
export default async function layerSpeedups({ smoke }) {
  const { result: layers, bare } = await besideBareLoop(smoke, () => measureLayerSpeedups(smoke ? { rounds: 1 } : {}))
  return layers.map(({ layer, oneThreadMs, twoThreadsMs, skipped }) => {
    const measure = `the \`${layer}\` layer from 1 to 2 threads`
    if (oneThreadMs === null || twoThreadsMs === null) return { measure, figure: `skipped: ${skipped}` }
    return speedUp(measure, oneThreadMs, twoThreadsMs, bare)
  })
}
