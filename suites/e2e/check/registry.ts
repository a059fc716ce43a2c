import { readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { basename, join } from 'node:path'
import { execa } from 'execa'
import { onTestFinished } from 'vitest'
import { project } from '../../support/cli.js'

/** Its install script leaves a file behind. */
export const KITE = {
  'install.js': "require('fs').writeFileSync('built', '')",
  'index.js': "exports.built = require('fs').existsSync(__dirname + '/built'); exports.version = 2",
}

/**
 * A registry on loopback with one package. `versions` has the files of each version, or null if its download fails.
 * `fields` adds to the manifests, by version. `token` may be a whole Authorization header. `env` makes it npm's default.
 */
export async function registry({
  name = 'kite',
  files = KITE,
  versions = { '2.0.0': files },
  token = null,
  fields = {},
} = {}) {
  const folder = project()
  const manifests = []
  for (const [version, content] of Object.entries(versions)) {
    const hasInstallScript = 'install.js' in (content ?? {})
    const manifest = {
      name,
      version,
      scripts: hasInstallScript ? { install: 'node install.js' } : {},
      ...fields[version],
    }
    manifests.push({ ...manifest, hasInstallScript })
    if (content === null) continue
    const packed = Object.entries({ ...content, 'package.json': JSON.stringify(manifest) })
    const cwd = project(Object.fromEntries(packed.map(([file, text]) => [`package/${file}`, text])))
    await execa('tar', ['czf', join(folder, `${version}.tgz`), 'package'], { cwd })
  }
  const byVersion = (valueFor) => Object.fromEntries(manifests.map((each) => [each.version, valueFor(each)]))
  const requests = []
  const server = createServer(({ url, headers }, response) => {
    requests.push(url)
    const index = {
      name,
      // Yarn refuses a version that is not known to be some days old.
      time: byVersion(() => '2020-01-01T00:00:00Z'),
      'dist-tags': { latest: manifests.at(-1).version },
      versions: byVersion((each) => ({ ...each, dist: { tarball: `http://${headers.host}/${each.version}.tgz` } })),
    }
    if (token !== null && ![token, `Bearer ${token}`].includes(headers.authorization)) response.writeHead(401).end('{}')
    else if (decodeURIComponent(url) === `/${name}`) response.end(JSON.stringify(index))
    else if (versions[basename(url, '.tgz')]) response.end(readFileSync(join(folder, basename(url))))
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
