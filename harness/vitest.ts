export { describeMatrix } from './api/vitest/describe-matrix.js'
