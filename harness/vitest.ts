export { describeMatrix } from './api/describe-matrix.js'
