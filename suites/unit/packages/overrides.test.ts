import { expect, test } from 'vitest'
import { versionsOfOwnCopy } from '../../../harness/packages/registry/installed-copy.js'
import { registry } from '../../e2e/check/registry.js'
import { project } from '../../support/cli.js'

const GIT = 'git+ssh://git.invalid/inner.git'
const app = (fields) => JSON.stringify({ dependencies: { wrap: '1' }, ...fields })
const wrap = (fields) => JSON.stringify({ name: 'wrap', version: '1.0.0', dependencies: { inner: '^1' }, ...fields })

test.for([
  ['an override', { 'package.json': app({ overrides: { inner: GIT } }) }],
  ['a nested override', { 'package.json': app({ overrides: { wrap: { 'inner@1': { '.': GIT } } } }) }],
  ['a resolution', { 'package.json': app({ resolutions: { '**/inner': GIT } }) }],
  ["pnpm's override", { 'pnpm-workspace.yaml': `overrides:\n  wrap>inner: ${GIT}\n` }],
  ['the lockfile', { 'package-lock.json': JSON.stringify({ packages: { 'node_modules/inner': { resolved: GIT } } }) }],
  ['a bundle', { 'node_modules/wrap/package.json': wrap({ bundleDependencies: ['inner'] }) }],
])('no registry is asked for a package that comes through %s', async ([, files]) => {
  const { host, requests } = await registry()
  const cwd = project({
    'package.json': app(),
    '.npmrc': `registry=http://${host}`,
    'node_modules/wrap/package.json': wrap(),
    'node_modules/inner/package.json': '{ "name": "inner", "version": "1.0.0" }',
    ...files,
  })
  await expect(versionsOfOwnCopy('inner', cwd)).rejects.toThrow(/gets it through "git\+ssh:"|came bundled/)
  expect(requests).toEqual([])
})
