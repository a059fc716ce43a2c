// Fetches Bun and Deno into .cache/ and prints their paths: node scripts/fetch-runtimes.mjs [bun deno]
import { fetchRuntime, RUNTIME_VERSIONS } from './lib/other-runtimes.mjs'

const asked = process.argv.slice(2)
try {
  for (const name of asked.length > 0 ? asked : Object.keys(RUNTIME_VERSIONS)) console.log(await fetchRuntime(name))
} catch (error) {
  console.error(/** @type {Error} */ (error).message)
  process.exitCode = 1
}
