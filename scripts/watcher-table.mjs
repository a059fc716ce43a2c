// Generates the watcher's table of functions from Node-API's headers. Run it after updating node-api-headers.
import { readFileSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

export const TABLE_FILE = fileURLToPath(new URL('../native/crates/watcher/src/table.rs', import.meta.url))

/** As many integers and pointers as the watcher forwards. */
const MAX_ARGUMENTS = 11

/** @type {Record<string, string>} */
const KINDS = {
  napi_env: 'Env',
  node_api_basic_env: 'Env',
  napi_value: 'Value',
  napi_ref: 'Reference',
  napi_async_work: 'AsyncWork',
  napi_deferred: 'Deferred',
  napi_threadsafe_function: 'ThreadsafeFunction',
}

/** @type {Record<string, string>} */
const ROLES = {
  napi_finalize: 'Finalizer',
  node_api_basic_finalize: 'Finalizer',
  napi_cleanup_hook: 'CleanupHook',
  napi_async_cleanup_hook: 'AsyncCleanupHook',
  napi_async_execute_callback: 'Execute',
  napi_async_complete_callback: 'Complete',
  napi_threadsafe_function_call_js: 'CallJs',
}

export function watcherTable() {
  const functions = ['js_native_api.h', 'node_api.h'].flatMap(functionsIn)
  const rows = functions.map(
    ({ name, parameters, hasStatus }) =>
      `    Function { api: Api::${name}, name: "${name}", parameters: &[${parameters.join(', ')}], has_status: ${hasStatus} },`,
  )
  return `// Generated from Node-API's headers by scripts/watcher-table.mjs. Do not edit.

use crate::api::{Function, Kind::*, Parameter::*, Role::*};

#[allow(non_camel_case_types)]
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Api {
    /// A function that this Node has and the headers do not.
    Unlisted,
${functions.map(({ name }) => `    ${name},`).join('\n')}
}

pub static FUNCTIONS: &[Function] = &[
${rows.join('\n')}
];
`
}

/** @param {string} header */
function functionsIn(header) {
  const folder = createRequire(import.meta.url)('node-api-headers').include_dir
  const source = readFileSync(join(folder, header), 'utf8').replace(/\/\/.*/g, '')
  return [...source.matchAll(/(\w+)\s+NAPI_CDECL\s+(\w+)\(([^)]*)\);/g)].map(([, returns, name = '', list = '']) => {
    const types = list.split(',').map((parameter) => parameter.trim().replace(/\s*\w+$/, ''))
    const words = types.filter((type) => type !== 'double')
    if (words.length > MAX_ARGUMENTS || types.length - words.length > 1 || types.includes('float'))
      throw new Error(`The watcher cannot forward the arguments of ${name}.`)
    return { name, parameters: words.map(parameterOf), hasStatus: returns === 'napi_status' }
  })
}

/** @param {string} type */
function parameterOf(type) {
  if (type === 'const napi_value*') return 'Values'
  if (KINDS[type]) return `In(${KINDS[type]})`
  if (ROLES[type]) return `Callback(${ROLES[type]})`
  const written = KINDS[type.replace(/\*$/, '')]
  return written ? `Out(${written})` : 'Other'
}

if (process.argv[1] === fileURLToPath(import.meta.url)) writeFileSync(TABLE_FILE, watcherTable())
