// Swagger UI, with plugins that repair its multipart forms and extend its responses.

const JOB_STEPS = [
  { label: "Get the result", path: "/v1/jobs/{id}/result", method: "get" },
  { label: "Check progress", path: "/v1/jobs/{id}", method: "get" },
  { label: "Cancel the job", path: "/v1/jobs/{id}/cancel", method: "post" },
];

/** Keeps the selected content type when a panel is reopened. The original resets it on every mount. */
const keepContentType =
  (ContentType, { React }) =>
  (props) => {
    const isMounted = React.useRef(false);
    React.useEffect(() => {
      isMounted.current = true;
    }, []);
    const onChange = (value) => (isMounted.current || !props.value) && props.onChange(value);
    return React.createElement(ContentType, { ...props, onChange });
  };

/** Discards the body when its content type changes. The original shows a form's internal state as JSON. */
const clearBodyOnTypeChange = (setContentType, system) => (payload) => {
  const previousType = system.oas3Selectors.requestContentType(...payload.pathMethod);
  if (previousType && previousType !== payload.value) {
    system.oas3Actions.setRequestBodyValue({ value: undefined, pathMethod: payload.pathMethod });
  }
  return setContentType(payload);
};

/** Makes a file input show the file that will be sent, also after Reset and after its panel is reopened. */
const synchronizeFileInput =
  (Field, { React }) =>
  (props) => {
    const container = React.useRef(null);
    React.useEffect(() => {
      const input = container.current.querySelector("input[type=file]");
      if (input) {
        const transfer = new DataTransfer();
        if (props.value instanceof File) transfer.items.add(props.value);
        input.files = transfer.files;
      }
    });
    // On mount, the original clears a file unless this property is absent.
    const dispatchInitialValue = props.value instanceof File ? undefined : props.dispatchInitialValue;
    return React.createElement(
      "div",
      { ref: container },
      React.createElement(Field, { ...props, dispatchInitialValue }),
    );
  };

/** Shows an empty choice while a required enum has no value. The original shows its first value. */
const showEmptyChoice =
  (Select, { React }) =>
  (props) =>
    React.createElement(Select, { ...props, allowEmptyValue: props.allowEmptyValue || !props.value });

/** Names the missing required fields below Execute. The original only colours their borders. */
const reportMissingFields =
  (Execute, { React }) =>
  (props) => {
    const [missingNames, setMissingNames] = React.useState([]);
    const { path, method, specSelectors, oas3Selectors } = props;
    const onClick = () =>
      setMissingNames(
        oas3Selectors.validateShallowRequired({
          oas3RequiredRequestBodyContentType: specSelectors.getOAS3RequiredRequestBodyContentType([path, method]),
          oas3RequestContentType: oas3Selectors.requestContentType(path, method),
          oas3RequestBodyValue: oas3Selectors.requestBodyValue(path, method),
        }),
      );
    const message = `Nothing was sent. Fill in the required fields: ${missingNames.join(", ")}.`;
    return React.createElement(
      "div",
      { className: "execute-with-message", onClick },
      React.createElement(Execute, props),
      missingNames.length > 0 && React.createElement("p", { role: "alert" }, message),
    );
  };

async function waitForElement(selector) {
  while (!document.querySelector(selector)) await new Promise(requestAnimationFrame);
  return document.querySelector(selector);
}

/** Opens an operation's panel, ready to execute, with `jobId` as its `id`. */
async function openJobStep(system, { path, method }, jobId) {
  const operation = system.specSelectors.specJson().getIn(["paths", path, method]);
  const key = ["operations", operation.getIn(["tags", 0]), operation.get("operationId")];
  system.layoutActions.show(key, true);
  const selector = `#${key.join("-")}`;
  await waitForElement(`${selector} [data-param-name=id]`);
  const panel = document.querySelector(selector);
  panel.querySelector(".try-out__btn:not(.cancel, .reset)")?.click();
  const parameter = operation.get("parameters").find((entry) => entry.get("name") === "id");
  system.specActions.changeParamByIdentity([path, method], parameter, jobId);
  panel.scrollIntoView();
}

/** Adds a job's next steps and a named download to a response, and shows SVG as an image, which runs no script. */
const extendResponseBody = (Body, system) => (props) => {
  const { React } = system;
  const { content, contentType, headers } = props;
  const fileName = String(headers?.["content-disposition"]).match(/^inline; filename="(.+)"/)?.[1];
  const jobId = String(headers?.location).match(/\/v1\/jobs\/(\w+)$/)?.[1];
  const fileUrl = React.useMemo(() => URL.createObjectURL(new Blob([content])), [content]);
  React.useEffect(() => () => URL.revokeObjectURL(fileUrl), [fileUrl]);
  const createButton = (step) =>
    React.createElement(
      "button",
      { className: "btn", key: step.label, onClick: () => openJobStep(system, step, jobId) },
      step.label,
    );
  return React.createElement(
    "div",
    { className: fileName ? "named-response" : "" },
    React.createElement(
      "div",
      { className: "next-steps" },
      fileName &&
        React.createElement("a", { className: "btn", href: fileUrl, download: fileName }, `Download ${fileName}`),
      jobId && JOB_STEPS.map(createButton),
    ),
    /svg/.test(contentType)
      ? React.createElement("img", { src: `data:image/svg+xml,${encodeURIComponent(content)}`, alt: "The plot" })
      : React.createElement(Body, props),
  );
};

SwaggerUIBundle({
  url: "./docs/openapi.json",
  dom_id: "#swagger-ui",
  plugins: [
    () => ({
      statePlugins: { oas3: { wrapActions: { setRequestContentType: clearBodyOnTypeChange } } },
      wrapComponents: {
        contentType: keepContentType,
        execute: reportMissingFields,
        JsonSchemaForm: synchronizeFileInput,
        // Without this checkbox, empty fields are omitted from the request and from its curl command.
        ParameterIncludeEmpty: () => () => null,
        responseBody: extendResponseBody,
        Select: showEmptyChoice,
      },
    }),
  ],
  deepLinking: true,
  syntaxHighlight: false,
  validatorUrl: null,
  defaultModelsExpandDepth: 0,
});
