// The few packages that are bundled into dist/, for speed, rather than installed beside it.
import { readdirSync, readFileSync } from 'node:fs'
import { isAbsolute, join } from 'node:path'

/**
 * Bundles these packages and what they import, and leaves every other package external.
 * @param {string[]} names
 * @returns {import('esbuild').Plugin}
 */
export function bundleOnly(names) {
  return {
    name: 'bundle-only',
    setup(build) {
      build.onResolve({ filter: /^[^./]/ }, ({ path, importer, kind }) =>
        kind === 'entry-point' ||
        isAbsolute(path) ||
        names.includes(path) ||
        isInPackage(importer, build.initialOptions.absWorkingDir)
          ? undefined
          : { external: true },
      )
    },
  }
}

/**
 * Puts off running each of these packages until one of its functions is called. Its other exports cannot be imported.
 * @param {string[]} names
 * @returns {import('esbuild').Plugin}
 */
export function loadAtFirstCall(names) {
  const namespace = 'at-first-call'
  return {
    name: namespace,
    setup(build) {
      build.onResolve({ filter: /^[^./]/ }, ({ path, kind }) =>
        kind === 'import-statement' && names.includes(path) ? { path, namespace } : undefined,
      )
      build.onLoad({ filter: /./, namespace }, async ({ path }) => ({
        resolveDir: build.initialOptions.absWorkingDir,
        contents: Object.entries(await import(path))
          .filter(([name, value]) => typeof value === 'function' && /^(?!default$)[a-z]/.test(name))
          .map(([name]) => `export const ${name} = (...given) => require('${path}').${name}(...given)`)
          .join('\n'),
      }))
    },
  }
}

/**
 * @param {string} file
 * @param {string} [root]
 */
function isInPackage(file, root = '') {
  return file.startsWith(join(root, 'node_modules'))
}

/**
 * The licence of each package that some of these files belong to.
 * @param {string} root
 * @param {string[]} files relative to `root`
 * @returns {string}
 */
export function licencesOf(root, files) {
  const folders = new Set(files.flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []))
  const notices = [...folders].sort().map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(join(root, folder, 'package.json'), 'utf8'))
    const file = readdirSync(join(root, folder)).find((entry) => /^licen[cs]e/i.test(entry))
    return `${name} ${version}\n\n${file ? readFileSync(join(root, folder, file), 'utf8').trim() : license}\n`
  })
  return notices.join(`\n${'-'.repeat(80)}\n\n`)
}
