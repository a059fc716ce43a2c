import { condaProgram } from './conda.mjs'

/** The major versions of Node that the reference matrix must hold on, oldest first. */
export const NODE_MAJORS = ['20', '22', '24', '26']

/**
 * The path of a Node binary of this major version, fetched if need be.
 * @param {string} major a number, or `newest`
 * @returns {Promise<string>}
 */
export async function fetchNode(major) {
  if (!/^(\d+|newest)$/.test(major)) {
    throw new Error(`"${major}" is not a major version of Node. Give a number, such as 24, or "newest".`)
  }
  return await condaProgram(`nodejs=${major === 'newest' ? NODE_MAJORS.at(-1) : major}`, 'node')
}
