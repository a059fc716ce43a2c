import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { expect, test } from 'vitest'
import { TABLE_FILE, watcherTable } from '../../../../scripts/watcher-table.mjs'

test('the table is what the headers give: run scripts/watcher-table.mjs if it is not', () => {
  expect(readFileSync(TABLE_FILE, 'utf8')).toBe(watcherTable())
})

test('the table has every function that any version of Node-API lists', () => {
  const versions = Object.values(createRequire(import.meta.url)('node-api-headers').symbols)
  const listed = versions.flatMap((version) => Object.values(version).flat())
  const table = watcherTable()
  expect(listed.length).toBeGreaterThan(100)
  expect(listed.filter((name) => !table.includes(`name: "${name}"`))).toEqual([])
})
