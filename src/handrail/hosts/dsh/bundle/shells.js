// Shells that outlive a call. Their directory is invisible to DSH, so Handrail follows it under an id,
// and a shell that starts afresh gets a new id.
import { randomUUID } from 'node:crypto'
import { resolve } from 'node:path'

const RESET = /The persistent \w+ shell was reset;[^\n]*$/

const byAgent = new WeakMap()

function shellsOf(agent) {
  if (!byAgent.has(agent)) byAgent.set(agent, new Map())
  return byAgent.get(agent)
}

function isPersistent(ctx, exec) {
  if (exec.name !== 'bash' && exec.name !== 'pwsh') return false
  const properties = ctx.tools.get(exec.name, exec.agent)?.parameters?.properties
  return properties !== undefined && !('workdir' in properties)
}

// Returns { id, cwd, typed } if the call goes to such a shell. `typed` has been sent, but not yet entered.
export function shellFor(ctx, exec, cwd) {
  if (!exec.agent) return undefined
  const shells = shellsOf(exec.agent)
  if (exec.name === 'terminal_send') return shells.get(exec.arguments?.sessionId)
  return isPersistent(ctx, exec) ? (shells.get(exec.name) ?? { id: randomUUID(), cwd }) : undefined
}

// Notes what a call that ran has done to the agent's shells.
export function followShells(exec, { caller, shell }, result) {
  if (!exec.agent) return
  const shells = shellsOf(exec.agent)
  const args = exec.arguments
  if (exec.name === 'terminal_open') {
    if (!result.isError) shells.set(result.value.sessionId, { id: randomUUID(), cwd: resolve(caller.cwd, args.cwd ?? '') })
  } else if (shell && exec.name === 'terminal_send') {
    const typed = `${shell.typed ?? ''}${args.text}`.split(/[\r\n\x03]/).at(-1)
    if (!result.isError) shell.typed = args.submit === false ? typed : ''
  } else if (shell) {
    if (exec.signal.aborted || RESET.test(result.value ?? '')) shells.delete(exec.name)
    else if (!result.isError) shells.set(exec.name, shell)
  }
}
