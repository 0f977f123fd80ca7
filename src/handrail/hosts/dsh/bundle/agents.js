// Who is calling, from where, and how to ask the person behind them.

const roots = new WeakMap()

// The session that a person began. A fork has a parent too, but is a conversation of its own.
function rootOf(ctx, session) {
  if (session.header.origin !== 'subagent') return { id: session.id, cwd: session.header.cwd }
  if (!roots.has(session)) {
    const parent = ctx.get('sessions')?.get(session.header.parentSession)
    roots.set(session, parent ? rootOf(ctx, parent) : { id: session.header.parentSession, cwd: session.header.cwd })
  }
  return roots.get(session)
}

export function callerOf(ctx, agent) {
  const session = agent?.session
  if (!session) return { session: '', root: '', origin: process.cwd(), cwd: process.cwd() }
  const root = rootOf(ctx, session)
  const cwd = ctx.get('workingDirectory')?.get(session) ?? session.header.cwd ?? process.cwd()
  return { session: session.id, root: root.id, origin: root.cwd ?? cwd, cwd }
}

export function sandboxOf(ctx, agent) {
  return ctx.get('sandboxPolicy')?.resolve({ session: agent?.session }).mode
}

// Makes a request. If the reply has a question and the person agrees in DSH's prompt, makes it again with their grant.
export async function withConsent(ctx, sidecar, exec, request) {
  const reply = await request()
  if (!reply.request || !exec.agent) return reply
  const { agent, name: toolName, callId, signal } = exec
  const asked = ctx.get('approval')?.request({ agent, toolName, callId, signal, reason: reply.question })
  const outcome = await asked?.catch(() => 'unavailable') // it throws outside a turn
  // A sub-agent, and any agent with full access, is given 'rejected' without a prompt. That request still waits.
  const isAsked = agent.session.header.origin !== 'subagent' && sandboxOf(ctx, agent) !== 'danger-full-access'
  if (outcome === 'rejected' && isAsked) await sidecar.tell('dismiss', { declined: reply.request })
  return outcome === 'allowed-once' ? request(reply.request) : reply
}
