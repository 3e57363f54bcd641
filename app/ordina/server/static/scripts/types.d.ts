// The parts of the API's documents that the page reads. The OpenAPI document is their definition.

type Cell = string | number | boolean | null;
type Options = Record<string, unknown>;
type Suggestion = { message: string; options: Options };
type Cause = { message: string; field?: string; suggestions?: Suggestion[] };
type Problem = { type: string; status: number; detail: string; errors: Cause[] };
type Notice = { code: string; message: string };
type Column = { name: string; type?: string; label?: string; levels?: Cell[]; source?: string };
type FieldSchema = { type?: string; format?: string; description?: string; enum?: string[]; items?: FieldSchema };
type FormSchema = Record<string, FieldSchema>;

type Inspection = {
  input: string;
  row_count: number;
  columns: Column[];
  categories: Record<string, { value: Cell }[]>;
  metadata_columns?: Column[];
  missing_counts: Record<string, number>;
  ids: string[];
  rows: Cell[][];
  format?: string;
  options: Options;
  warnings: Notice[];
  problems?: Cause[];
  suggested_metric?: { metric: string; reason: string; options: Options };
};
type DatasetSummary = { id: string; name: string | null; row_count: number; created_at: string };
type DatasetRows = { columns: Column[]; ids: string[]; rows: Cell[][] };
type Job = {
  id: string;
  analysis: string;
  status: string;
  created_at: string;
  progress: { fraction: number; stage: string; best_stress: number | null };
  error: Problem | null;
};
// biome-ignore lint/suspicious/noExplicitAny: each analysis has its own result fields.
type AnalysisResult = Record<string, any>;

/** The input and options that the user is editing. */
type Draft = {
  datasetId: string | null;
  fileNames: Record<string, string>;
  /** The options that describe the input, which all questions share. */
  inputOptions: Options;
  optionsByQuestion: Record<string, Options>;
  question: string;
};
/** What a job was submitted with. */
type Run = { draft: Draft; options: Options };

declare const Plotly: {
  react(element: HTMLElement, traces: object[], layout: object, config: object): Promise<PlotElement>;
  relayout(element: HTMLElement, update: object): Promise<unknown>;
  purge(element: Element): void;
};
type PlotElement = HTMLElement & {
  layout: { xaxis: { range: number[] }; yaxis: { range: number[] } };
  on(event: string, listener: (update: object) => void): void;
};
