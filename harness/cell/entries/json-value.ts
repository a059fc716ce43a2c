// Loaded only by a cell on Bun.
export { encodeAsJson } from '../json-value.js'
