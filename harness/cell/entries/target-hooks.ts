// The import hooks for a Node without `registerHooks`, which runs them on a thread of their own.
export { resolveImport as resolve } from '../target-watch.js'
