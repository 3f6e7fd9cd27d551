openapi: 3.1.0
info:
  title: jupyter_agents
  version: "1"
  description: >
    The public routes. Those under `_/` are private, and are not listed. Clients ignore fields and
    values that they do not know. `x-right` is the action that Jupyter's authorizer is asked about,
    on the resource `agents`.
servers:
  - url: "{base_url}api/agents"
    variables:
      base_url: { default: / }
security:
  - token: []

paths:
  /specs:
    get:
      summary: List the agents on offer
      x-right: read
      responses:
        "200":
          description: The agents
          content:
            application/json:
              schema: { type: array, items: { $ref: "#/components/schemas/Spec" } }
        default: &error { $ref: "#/components/responses/Error" }

  /sessions:
    get:
      summary: List the sessions, oldest first
      x-right: read
      responses:
        "200":
          description: The sessions
          content:
            application/json:
              schema: { type: array, items: { $ref: "#/components/schemas/Session" } }
        default: *error
    post:
      summary: Start a session
      x-right: execute
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/Start" } } }
      responses:
        "201": &session { $ref: "#/components/responses/Session" }
        default: *error

  /sessions/{id}:
    parameters: [&id { $ref: "#/components/parameters/id" }]
    get:
      summary: Read a session
      x-right: read
      responses: { "200": *session, default: *error }
    patch:
      summary: Change a session's title, model or permission mode
      x-right: execute
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/Change" } } }
      responses: { "200": *session, default: *error }
    delete:
      summary: Stop a session and remove its history
      description: Its worktree and branch go too, unless they hold uncommitted or unmerged work.
      x-right: execute
      parameters:
        - name: discard
          in: query
          description: Remove the worktree and its branch even then
          schema: { enum: [0, 1] }
      responses: &done { "204": { description: Done }, default: *error }

  /sessions/{id}/stop:
    parameters: [*id]
    post:
      summary: End the agent and all that it started
      x-right: execute
      responses: { "200": *session, default: *error }

  /sessions/{id}/resume:
    parameters: [*id]
    post:
      summary: Start an ended session again, under the same id
      x-right: execute
      responses: { "200": *session, default: *error }

  /sessions/{id}/interrupt:
    parameters: [*id]
    post:
      summary: End the turn, and cancel queued messages
      x-right: execute
      responses: *done

  /sessions/{id}/mode:
    parameters: [*id]
    post:
      summary: Switch between the terminal interface and headless
      description: >
        200 once switched. 202 if the switch waits for the turn to end. 409 if it would end
        background work and is not forced.
      x-right: execute
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/Switch" } } }
      responses: { "200": *session, "202": *session, default: *error }

  /sessions/{id}/input:
    parameters: [*id]
    post:
      summary: Type raw keys; returns once they are queued
      x-right: execute
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/Keys" } } }
      responses: *done

  /sessions/{id}/screen:
    parameters: [*id]
    get:
      summary: Read the terminal as text, in any state
      x-right: read
      parameters:
        - { name: scrollback, in: query, schema: { enum: [0, 1] }, description: 1 adds the history }
      responses:
        "200":
          description: The screen
          content: { application/json: { schema: { $ref: "#/components/schemas/ScreenText" } } }
        default: *error

  /sessions/{id}/conversation:
    parameters: [*id]
    get:
      summary: Read a page of the conversation; by default, its last 200 items
      x-right: read
      parameters:
        - name: after
          in: query
          description: Only items that changed after this seq
          schema: { type: integer, minimum: 0 }
        - name: before
          in: query
          description: Only items before this index
          schema: { type: integer, minimum: 0 }
        - name: limit
          in: query
          description: A page holds 1000 items at most
          schema: { type: integer, minimum: 1 }
      responses:
        "200":
          description: The page
          content: { application/json: { schema: { $ref: "#/components/schemas/Page" } } }
        default: *error

  /sessions/{id}/messages:
    parameters: [*id]
    get:
      summary: List the messages that are queued, or have failed
      x-right: read
      responses:
        "200":
          description: The messages
          content:
            application/json:
              schema: { type: array, items: { $ref: "#/components/schemas/Message" } }
        default: *error
    post:
      summary: Send a message; an interrupted session is resumed for it
      x-right: execute
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/NewMessage" } } }
      responses:
        "200":
          description: The message as it stands
          content: { application/json: { schema: { $ref: "#/components/schemas/Message" } } }
        default: *error

  /sessions/{id}/messages/{message_id}:
    parameters:
      - *id
      - { name: message_id, in: path, required: true, schema: { type: string } }
    delete:
      summary: Cancel a message that has not been delivered
      x-right: execute
      responses: *done

  /sessions/{id}/attachments:
    parameters: [*id]
    post:
      summary: Store a file of up to 25 MB, for a message to name
      x-right: execute
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              type: object
              required: [file]
              properties: { file: { contentMediaType: application/octet-stream } }
      responses:
        "201":
          description: Its id
          content:
            application/json:
              schema: { type: object, required: [id], properties: { id: { type: string } } }
        default: *error

  /sessions/{id}/requests:
    parameters: [*id]
    get:
      summary: List what the agent waits for a person to answer
      x-right: read
      responses:
        "200":
          description: The open requests
          content:
            application/json:
              schema: { type: array, items: { $ref: "#/components/schemas/Request" } }
        default: *error

  /sessions/{id}/requests/{request_id}:
    parameters:
      - *id
      - { name: request_id, in: path, required: true, schema: { type: string } }
    post:
      summary: Answer a request; 409 if it is no longer open
      x-right: execute
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/Answer" } } }
      responses: *done

  /sessions/{id}/terminal:
    parameters: [*id]
    get:
      summary: The terminal's websocket, whose frames are in docs/rest.md
      x-right: execute
      responses: &socket { "101": { description: The socket is open }, default: *error }

  /events:
    get:
      summary: The websocket of changes, whose frames are in docs/rest.md
      x-right: read
      responses: *socket

components:
  securitySchemes:
    token:
      type: apiKey
      in: header
      name: Authorization
      description: The word `token`, a space, and a token of the server or its hub

  parameters:
    id: { name: id, in: path, required: true, schema: { type: string } }

  responses:
    Session:
      description: The session
      content: { application/json: { schema: { $ref: "#/components/schemas/Session" } } }
    Error:
      description: 400, 403, 404, 409, 413, 429 or 503, with a message that names the cause
      content:
        application/json:
          schema: { type: object, required: [message], properties: { message: { type: string } } }

  schemas:
    Spec:
      type: object
      required: [name, title, available, capabilities]
      properties:
        name: &text { type: string }
        title: *text
        available: { type: boolean }
        capabilities: &texts { type: array, items: *text }
        permission_modes: *texts
        models: *texts
        reason: { type: [string, "null"], description: Why it is not available }

    Start:
      type: object
      required: [agent]
      properties:
        agent: *text
        id:
          type: string
          pattern: ^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$
          description: A repeat starts nothing new
        args: *texts
        cwd: { type: string, description: "Absolute, or relative to the server's root" }
        env: { type: object, additionalProperties: *text }
        cols: &size { type: integer, minimum: 1, maximum: 1000 }
        rows: *size
        title: &title { type: string, maxLength: 200 }
        mode: &mode { enum: [local, remote] }
        prompt: { type: string, description: The first message }
        model: *text
        permission_mode: *text
        conversation_id: { type: string, description: A conversation to continue }
        provider: { type: string, description: "`local`, or a name in Agents.providers" }
        provider_options: { type: object, additionalProperties: { type: [string, integer] } }
        worktree:
          type: [object, "null"]
          description: Gives the agent a git worktree of its own
          properties:
            branch: { type: string, description: "New or existing; by default agent-ID" }
            base: { type: string, description: Where a new branch starts; by default HEAD }

    Change:
      type: object
      properties: { title: *title, model: *text, permission_mode: *text }

    Switch:
      type: object
      required: [mode]
      properties:
        mode: *mode
        force: { type: boolean, description: End the turn and background work if need be }

    Keys:
      type: object
      required: [data]
      properties:
        data: { type: string, description: 4 MB at most }

    Session:
      type: object
      required: [id, agent, title, cwd, provider, state, status, mode, created, last_activity]
      properties:
        id: *text
        agent: *text
        title: *text
        cwd: *text
        provider: *text
        state: { enum: [pending, running, exited, interrupted, unreachable] }
        status: { enum: [starting, idle, working, waiting, unknown] }
        mode: *mode
        pid: &integer_or_null { type: [integer, "null"] }
        host_pid: *integer_or_null
        exit_code: *integer_or_null
        worktree:
          type: [object, "null"]
          properties:
            path: *text
            branch: *text
            repository: *text
            new_branch: { type: boolean, description: Whether the branch was made for it }
        cols: *size
        rows: *size
        conversation_id: &text_or_null { type: [string, "null"] }
        model: *text_or_null
        permission_mode: *text_or_null
        pending_mode: { enum: [local, remote, null] }
        capabilities: *texts
        reason: { type: [string, "null"], description: Why it is in this state or status }
        warnings: *texts
        created: &time { type: string, format: date-time }
        last_activity: *time
        tokens: { type: [integer, "null"], description: In the context after the last reply }
        background: { type: integer, description: Tasks that a restart of the agent would end }
        last_line: { type: string, description: The end of the conversation }
        job: { type: [string, "null"], description: The scheduler's job in which it runs }
        job_ends: { type: [string, "null"], description: When that job's time is up }

    ScreenText:
      type: object
      required: [cols, rows, offset, text]
      properties:
        cols: *size
        rows: *size
        offset: { type: integer, description: Bytes of output so far }
        text: *text

    Page:
      type: object
      required: [items, seq]
      properties:
        items: { type: array, items: { $ref: "#/components/schemas/Item" } }
        seq: { type: integer, description: Ask for what came after this to keep up }

    Item:
      type: object
      required: [id, index, seq, kind, text, time]
      properties:
        id: *text
        index: { type: integer, description: Its place in the conversation }
        seq: { type: integer, description: New with each change }
        kind: { enum: [user, assistant, thinking, tool, notice] }
        text: *text
        time: *time
        tool: *text
        input: { type: object }
        output: *text
        state: { enum: [running, done, failed] }
        view: { $ref: "#/components/schemas/ToolView" }

    ToolView:
      type: object
      description: A tool's input, in a form that is the same for all agents
      properties:
        command: *text
        markdown: *text
        edits:
          type: array
          items: { type: object, properties: { path: *text, old: *text, new: *text } }
        todos:
          type: array
          items:
            type: object
            properties: { text: *text, state: { enum: [pending, in_progress, completed] } }

    NewMessage:
      type: object
      properties:
        id: { type: string, maxLength: 128, description: Your own; a repeat is not sent again }
        text: { type: string, description: 256 kB at most }
        attachments: *texts

    Message:
      type: object
      required: [id, state]
      properties:
        id: *text
        text: { type: string, description: Empty once it is delivered or cancelled }
        attachments: *texts
        state: { enum: [queued, delivered, cancelled, failed] }
        reason: { type: [string, "null"], description: "Why it is held, or has failed" }
        sent: { type: [string, "null"], description: When its delivery began }

    Request:
      type: object
      required: [id, kind, tool, input, decisions]
      properties:
        id: *text
        kind: { enum: [tool, question, plan] }
        tool: *text
        input: { type: object }
        decisions: { type: array, items: &decision { enum: [allow, allow_session, deny] } }
        questions:
          type: array
          items:
            type: object
            properties:
              text: *text
              multiple: { type: boolean }
              options:
                type: array
                items: { type: object, properties: { label: *text, description: *text } }
        view:
          oneOf: [{ $ref: "#/components/schemas/ToolView" }, { type: "null" }]

    Answer:
      type: object
      required: [decision]
      properties:
        decision: *decision
        message: { type: string, description: The reason for a denial }
        answers:
          type: object
          description: By the text of each question
          additionalProperties: *texts
