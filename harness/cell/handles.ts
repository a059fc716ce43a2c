const MAX_HANDLES = 100

/** The kinds of handle that hold this thread's event loop open. */
export function openHandles(): string[] {
  // Node lists stdout and stderr once they have been used, although they hold nothing open.
  const streams: { _isStdio?: boolean }[] = Object(process)._getActiveHandles?.() ?? []
  const stdio = streams.filter((stream) => stream?._isStdio).map(() => 'PipeWrap')
  return without(process.getActiveResourcesInfo(), stdio)
}

export function handlesSince(before: string[]): string[] {
  return without(openHandles(), before).slice(0, MAX_HANDLES)
}

function without(handles: string[], removed: string[]): string[] {
  for (const handle of removed) if (handles.includes(handle)) handles.splice(handles.indexOf(handle), 1)
  return handles
}
