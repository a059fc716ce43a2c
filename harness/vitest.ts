export { describeMatrix } from './vitest/describe-matrix.js'
