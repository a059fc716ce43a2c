export type Line = { pid: number } & (
  | { type: 'started' }
  | { type: 'unchecked'; part: Part; reason: string }
  | ({ type: 'damage' } & Damage)
  | { type: 'script'; frames: Array<JsFrame> }
  | ({ type: 'leak' } & Leak)
  | { type: 'counted' }
)
export type Part = 'all' | 'buffers' | 'collections' | 'leaks'
export type JsFrame = { name: string | null; file: string; line: number; column: number; sourceMap: string | null }
export type Place = { library: string; offset: number; fileAddress: number }
export type Step = { tid: number; stack: Array<Place>; script: Array<JsFrame> }
export type Kind = 'use-after-free' | 'double-free' | 'invalid-free' | 'overflow' | 'underflow'
export type Access = 'read' | 'write' | 'use' | 'free' | { 'system-call': string }
export type Damage = {
  kind: Kind
  access: Access
  size: number | null
  offset: number | null
  isBuffer: boolean
  used: Step | null
  queued: Step | null
  freed: Step | null
  made: Step | null
  taken: Step | null
}
export type Leaked = 'memory' | 'reference' | 'async-work'
export type Per = 'call' | 'worker'
export type Leak = { what: Leaked; per: Per; times: number; count: number; bytes: number; made: Step }
