import { test } from 'vitest'
import { fixture } from '../../support/cli.js'
import { expectOwnRegistries, expectUnbuiltNotCached } from './npm-cases.js'

test("name@version comes from the registry in the project's .npmrc, whatever is cached", () => expectOwnRegistries())

test('an install without its binary is refused, and is not kept as built', () =>
  expectUnbuiltNotCached(fixture('build/data-race-fixed.node')))
