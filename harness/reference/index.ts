// `isomatrix/reference`.
export { getNumThreads, type KernelOptions, setNumThreads, threadingLayer, threadingVendor } from './dispatch.js'
export {
  hypot,
  hypotAsync,
  matmul,
  matmulAsync,
  softmaxRows,
  softmaxRowsAsync,
  sumOfSquares,
  sumOfSquaresAsync,
} from './kernels.js'
export type { LayerName } from './layers/table.js'
export type { MatmulShape } from './requests.js'
