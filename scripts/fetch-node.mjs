// Fetches Node binaries into .cache/ and prints their paths: node scripts/fetch-node.mjs [20 22 newest ...]
import { fetchNode, NODE_MAJORS } from './lib/node-versions.mjs'

const asked = process.argv.slice(2)
try {
  for (const major of asked.length > 0 ? asked : NODE_MAJORS) console.log(await fetchNode(major))
} catch (error) {
  console.error(/** @type {Error} */ (error).message)
  process.exitCode = 1
}
