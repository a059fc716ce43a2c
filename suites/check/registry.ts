import { readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { execa } from 'execa'
import { onTestFinished } from 'vitest'
import { project } from '../support/cli.js'

/** Its install script leaves a file behind. */
export const KITE = {
  'install.js': "require('fs').writeFileSync('built', '')",
  'index.js': "exports.built = require('fs').existsSync(__dirname + '/built'); exports.version = 2",
}

/** A registry on loopback with version 2.0.0 of one package. `env` makes it npm's default. */
export async function registry({ name = 'kite', files = KITE, token = null } = {}) {
  const manifest = { name, version: '2.0.0', scripts: 'install.js' in files ? { install: 'node install.js' } : {} }
  const packed = Object.entries({ ...files, 'package.json': JSON.stringify(manifest) })
  const folder = project(Object.fromEntries(packed.map(([file, text]) => [`package/${file}`, text])))
  await execa('tar', ['czf', 'package.tgz', 'package'], { cwd: folder })
  const requests = []
  const server = createServer(({ url, headers }, response) => {
    requests.push(url)
    const dist = { tarball: `http://${headers.host}/package.tgz` }
    const version = { ...manifest, hasInstallScript: 'install.js' in files, dist }
    // Yarn refuses a version that is not known to be some days old.
    const time = { '2.0.0': '2020-01-01T00:00:00Z' }
    const index = { name, time, 'dist-tags': { latest: '2.0.0' }, versions: { '2.0.0': version } }
    if (token !== null && headers.authorization !== `Bearer ${token}`) response.writeHead(401).end('{}')
    else if (decodeURIComponent(url) === `/${name}`) response.end(JSON.stringify(index))
    else if (url === '/package.tgz') response.end(readFileSync(join(folder, 'package.tgz')))
    else response.writeHead(404).end('{}')
  })
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve))
  onTestFinished(() => server.close())
  const host = `127.0.0.1:${server.address().port}`
  const env = {
    npm_config_registry: `http://${host}`,
    npm_config_cache: join(folder, 'npm'),
    npm_config_update_notifier: 'false',
    NO_PROXY: '127.0.0.1',
  }
  return { host, env, requests }
}
