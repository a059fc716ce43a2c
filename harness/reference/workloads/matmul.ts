import { matmul } from './problems.js'
import { workloadOf } from './workload.js'

export { threadingLayer as layer } from '../dispatch.js'
export const compare = false
export default workloadOf(matmul)
