import type { CauseDefinition } from '../cause.js'

/** Something of Node-API's is used after Node has freed it. */
export const usedAfterTeardown: CauseDefinition = {
  code: 'used-after-teardown',
  misuses: ['after-teardown', 'after-delete', 'after-release', 'after-closing'],
  remedy:
    'Keep each handle in instance data (napi_set_instance_data), not in a static, and forget it once it is deleted, released or answered with napi_closing. Stop native threads in a cleanup hook.',
  workarounds: ['processes'],
}
