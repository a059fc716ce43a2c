// Loaded only by a cell whose workload is a test file or a script.
export { workloadOf } from '../test-files/workload.js'
