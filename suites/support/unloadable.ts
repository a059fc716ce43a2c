// Packages whose binaries do not load, each for a real reason, and their healthy twins.
import { execFileSync } from 'node:child_process'
import { copyFileSync, readFileSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fixture, project, ROOT } from './cli.js'

const HEADERS = join(ROOT, 'node_modules/node-api-headers/include')
const HERE = `${process.platform}-${process.arch}`

function compile(source, output, flags) {
  const words = ['-shared', '-fPIC', `-I${HEADERS}`, fixture(`loading/${source}.c`), '-o', output, ...flags]
  execFileSync(process.env.CC ?? 'cc', words)
  return output
}

export const addon = (folder, ...flags) => compile('addon', join(folder, 'a.node'), flags)
export const library = (folder, name, ...flags) =>
  compile('library', join(folder, name), [`-Wl,-soname,${name}`, ...flags])
const linked = (folder, call, file, ...flags) => addon(folder, `-DCALLS=${call}`, file, '-Wl,-rpath,$ORIGIN', ...flags)

function edited(folder, edit) {
  const file = addon(folder)
  writeFileSync(file, edit(readFileSync(file)))
}

/** Linked against a stand-in for a system library that this machine does not have. */
function against(folder, name, version) {
  writeFileSync(join(folder, 'versions'), `${version} { global: *; };`)
  const standIn = library(folder, name, `-Wl,--version-script=${join(folder, 'versions')}`)
  linked(folder, 'new_answer', standIn)
  rmSync(standIn)
}

/** The package `other` is loaded first, and brings its own release of the library. */
function beside(folder, otherFlags, ...flags) {
  const other = join(folder, '../other')
  linked(other, 'old_answer', library(other, 'libanswer.so.1', ...otherFlags))
  linked(folder, 'new_answer', library(folder, 'libanswer.so.1'), ...flags)
}

/** Each makes `a.node` in a package's folder. */
export const BINARIES = {
  healthy: (folder) => addon(folder),
  'healthy, with its library': (folder) => linked(folder, 'new_answer', library(folder, 'libanswer.so.1')),
  'healthy, beside the same library': (folder) => beside(folder, []),
  absent: () => {},
  'for another processor': (folder) => edited(folder, (bytes) => bytes.fill(243, 18, 19)),
  empty: (folder) => writeFileSync(join(folder, 'a.node'), ''),
  'a web page': (folder) => writeFileSync(join(folder, 'a.node'), '<html>Not found</html>'.repeat(9)),
  'cut short': (folder) => edited(folder, (bytes) => bytes.subarray(0, 3000)),
  'for Node 16': (folder) => addon(folder, '-DABI=93'),
  'for Node-API 99': (folder) => addon(folder, '-DLEVEL=99'),
  'with a future function, bound at once': (folder) => addon(folder, '-DCALLS=node_api_future', '-Wl,-z,now'),
  'with a future function, bound late': (folder) => addon(folder, '-DCALLS=node_api_future', '-Wl,-z,lazy'),
  'for a future glibc': (folder) => against(folder, 'libm.so.6', 'GLIBC_2.99'),
  'for a future libstdc++': (folder) => against(folder, 'libstdc++.so.6', 'GLIBCXX_3.4.99'),
  'with much static TLS': (folder) => addon(folder, '-DSTATIC_TLS=8192'),
  'for musl': (folder) => against(folder, 'libc.musl-x86_64.so.1', 'ANY'),
  'without its library': (folder) => against(folder, 'libanswer.so.1', 'ANY'),
  'beside an older library, bound at once': (folder) => beside(folder, ['-DOLD'], '-Wl,-z,now'),
  'beside a library that crashes': (folder) => beside(folder, ['-DUNLIKE']),
  'beside an older library, bound late': (folder) => beside(folder, ['-DOLD'], '-Wl,-z,lazy'),
}

/** The ways in which packages load a binary, as their `index.js`. */
export const LOADERS = {
  plain: "module.exports = require('./a.node')",
  misworded: "try { module.exports = require('./a.node') } catch { throw new Error('This platform is not supported') }",
  lazy: "exports.answer = () => require('./a.node').answer()",
  deferred: `try { module.exports = require('./a.node') } catch {
    exports.answer = () => { throw new Error('The native module is not available') } }`,
  split: `try { module.exports = require('fast-${HERE}') } catch { throw new Error('Try turning it off and on') }`,
  finder: "module.exports = require('find-prebuild')(__dirname)",
  fallback: `try { module.exports = require('./a.node') } catch {
    exports.answer = (bad) => { if (bad) throw new TypeError('Expected no argument'); return 42 } }`,
  warning:
    "try { module.exports = require('./a.node') } catch (error) { console.warn(error); exports.answer = () => 42 }",
}

/** A project that depends on `fast` and `other`. */
export function unloadable(binary, loader, files = {}) {
  const json = JSON.stringify
  const optionalDependencies = loader === 'split' ? { [`fast-${HERE}`]: '2.1.0' } : {}
  const cwd = realpathSync(
    project({
      'package.json': json({ name: 'app', dependencies: { fast: '2', other: '1' } }),
      'node_modules/fast/package.json': json({ name: 'fast', version: '2.1.0', optionalDependencies }),
      'node_modules/fast/index.js': LOADERS[loader],
      'node_modules/fast/binding.gyp': '{}',
      'node_modules/other/package.json': json({ name: 'other', version: '1.0.0', main: 'a.node' }),
      'node_modules/find-prebuild/package.json': json({ name: 'find-prebuild', version: '1.0.0' }),
      'node_modules/find-prebuild/index.js': `module.exports = (folder) => {
        const name = require('fs').readdirSync(folder).find((one) => one.endsWith('.node'))
        if (!name) throw new Error('No native build was found')
        return require(folder + '/' + name) }`,
      'main.cjs': "require('other'); require('assert').equal(require('fast').answer(), 42)",
      ...files,
    }),
  )
  copyFileSync(fixture('build/data-race-fixed.node'), join(cwd, 'node_modules/other/a.node'))
  for (const name of ['vitest', 'jest', 'mocha'])
    symlinkSync(join(ROOT, 'node_modules', name), join(cwd, 'node_modules', name))
  BINARIES[binary](join(cwd, 'node_modules/fast'))
  return cwd
}
