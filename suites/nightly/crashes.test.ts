// `exec` on crashes that people have reported in published packages. The first run downloads them.
import { readFileSync, realpathSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { expect, test } from 'vitest'
import { installInCache } from '../../harness/packages/registry/install.js'
import { execJson } from '../support/addon-project.js'
import { project } from '../support/cli.js'

async function app(dependencies, files) {
  const specs = Object.entries(dependencies).map(([name, version]) => ({ name, version }))
  const installed = await installInCache(specs, { allowScripts: false })
  const cwd = realpathSync(project({ 'package.json': JSON.stringify({ name: 'app', dependencies }), ...files }))
  symlinkSync(join(installed, 'node_modules'), join(cwd, 'node_modules'))
  return cwd
}

async function findingsOf(cwd, command) {
  await execJson(cwd, ['--', ...command])
  return JSON.parse(readFileSync(join(cwd, 'report.json'), 'utf8')).findings
}

const OFF_THE_PAGE = `<svg xmlns="http://www.w3.org/2000/svg" width="100" height="200"><symbol id="s" viewBox="0 0 500 500"><path d="M20 100L250 400L480 100" stroke="red"/></symbol><use href="#s" transform="translate(900 30)"/></svg>`

/** The call that crashes is the second line. */
const CASES = [
  {
    name: '@resvg/resvg-js',
    version: '2.6.2',
    lines: ["const { Resvg } = require('@resvg/resvg-js')", `new Resvg('${OFF_THE_PAGE}').render()`],
    code: 'panic',
    evidence: /geom\.rs:27, in the crate resvg.*Option::unwrap/,
  },
  {
    name: '@napi-rs/canvas',
    version: '1.0.3',
    lines: [
      "const { createCanvas, loadImage } = require('@napi-rs/canvas')",
      "loadImage(createCanvas(120, 80).toBuffer('image/png').subarray(0, 40))",
    ],
    code: 'null-pointer',
    evidence: /in async work/,
  },
  {
    name: 'lightningcss',
    version: '1.26.0',
    lines: [
      "const code = Buffer.from('p { max-width: calc(2 * min(1px, 1vmin) - min(1px, 1vmin)) }')",
      "require('lightningcss').transform({ filename: 'a.css', code, minify: true })",
    ],
    code: 'stack-overflow',
    evidence: /of the main thread .* in a recursion/,
    // The stack may run out inside malloc, where no JavaScript stack can be taken.
    hasLine: false,
  },
  {
    name: '@roamhq/wrtc',
    version: '0.8.0',
    lines: [
      "const { RTCPeerConnection } = require('@roamhq/wrtc')",
      'const peer = new RTCPeerConnection()',
      "peer.createDataChannel('chat')",
      'peer.createOffer().then(() => peer.close())',
    ],
    code: 'teardown-order',
    evidence: /at exit: async work of wrtc\.node completed/,
  },
]

test.for(CASES)('$name $version: $code', async ({ name, version, lines, code, evidence, hasLine = true }) => {
  const cwd = await app({ [name]: version }, { 'main.cjs': lines.join('\n') })
  expect(await findingsOf(cwd, ['node', 'main.cjs'])).toMatchObject([
    {
      culprit: { package: name, version },
      cause: { code, suspected: false, evidence: expect.stringMatching(evidence) },
      ...(hasLine && { callSite: { file: 'main.cjs', line: 2 } }),
    },
  ])
})

const BUILD = `node-linux-${process.arch}`

test('a Node that is too old for the preload is blamed alone', async () => {
  const cwd = await app({ [BUILD]: '16.20.2' }, { 'main.cjs': "new (process.binding('tcp_wrap').TCP)(99)" })
  expect(await findingsOf(cwd, [`node_modules/${BUILD}/bin/node`, 'main.cjs'])).toMatchObject([
    { blame: { on: 'runtime' }, cause: { code: 'runtime-bug', evidence: expect.stringContaining('tcp_wrap.cc') } },
  ])
})

test("Node 24.19's assertion in ObjectWrap is not held against ssh2", async () => {
  const main = `const { AESGCMCipher } = require('./sshcrypto.node')
    for (let count = 0, log = []; count < 400_000; count++) {
      new AESGCMCipher('aes-128-gcm', Buffer.alloc(16), Buffer.alloc(12))
      if (log.push({ count }) > 500) log = []
    }`
  const cwd = await app({ [BUILD]: '24.19.0', ssh2: '1.17.0', nan: '2.30.0' }, { 'main.cjs': main })
  const headers = [`-Inode_modules/${BUILD}/include/node`, '-Inode_modules/nan']
  const defines = ['-DNODE_GYP_MODULE_NAME=sshcrypto', '-DBUILDING_NODE_EXTENSION', '-DREAL_OPENSSL_MAJOR=3']
  const source = 'node_modules/ssh2/lib/protocol/crypto/src/binding.cc'
  await execa(
    'c++',
    ['-std=c++20', '-O1', '-shared', '-fPIC', ...headers, ...defines, source, '-o', 'sshcrypto.node'],
    { cwd },
  )
  expect(await findingsOf(cwd, [`node_modules/${BUILD}/bin/node`, 'main.cjs'])).toMatchObject([
    {
      culprit: null,
      cause: { code: 'runtime-bug', suspected: true, evidence: expect.stringContaining('(env) != nullptr') },
    },
  ])
})
