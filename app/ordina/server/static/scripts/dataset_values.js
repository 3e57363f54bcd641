// The cells of a stored data set, fetched as they are needed.

import { fetchJson } from "./api.js";

const MAX_PAGE_ROWS = 1_000_000;

export class DatasetValues {
  /** @type {Map<string, Promise<DatasetRows>>} */
  #pages = new Map();
  /** @type {Map<string, number> | null} */
  #rowIndexById = null;

  /** @param {string} datasetId */
  constructor(datasetId) {
    this.datasetId = datasetId;
  }

  /**
   * @param {Record<string, string>} query
   * @returns {Promise<DatasetRows>}
   */
  #fetchPage(query) {
    const path = `v1/datasets/${this.datasetId}/rows?${new URLSearchParams(query)}`;
    const page = this.#pages.get(path) ?? fetchJson(path);
    this.#pages.set(path, page);
    page.catch(() => this.#pages.delete(path));
    return page;
  }

  async listColumns() {
    return (await this.#fetchPage({ limit: "1" })).columns;
  }

  /** @param {string} name */
  async #fetchColumn(name) {
    const page = await this.#fetchPage({ columns: name, limit: String(MAX_PAGE_ROWS) });
    this.#rowIndexById ??= new Map(page.ids.map((id, index) => [id, index]));
    return page;
  }

  /**
   * @param {string} name
   * @param {string[]} ids
   */
  async getColumnValues(name, ids) {
    const { rows } = await this.#fetchColumn(name);
    return ids.map((id) => rows[this.#rowIndexById?.get(id) ?? -1]?.[0] ?? null);
  }

  /**
   * @param {string} id
   * @returns {Promise<[Column, Cell][]>}
   */
  async getRowValues(id) {
    const [first] = await this.listColumns();
    if (first && !this.#rowIndexById) await this.#fetchColumn(first.name);
    const index = this.#rowIndexById?.get(id);
    if (index === undefined) return [];
    const { columns, rows } = await this.#fetchPage({ offset: String(index), limit: "1" });
    return columns.map((column, position) => [column, rows[0][position]]);
  }
}
