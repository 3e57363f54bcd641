// The browser's copy of the work, which survives a reload. IndexedDB holds files as well as options.

/**
 * @template Value
 * @param {IDBRequest<Value>} request
 * @returns {Promise<Value>}
 */
function awaitRequest(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

const opening = indexedDB.open(`ordina:${document.baseURI}`);
opening.onupgradeneeded = () => opening.result.createObjectStore("items");
const database = awaitRequest(opening);

/** @param {IDBTransactionMode} mode */
async function openStore(mode) {
  return (await database).transaction("items", mode).objectStore("items");
}

/** @param {string} key */
export async function loadItem(key) {
  return awaitRequest((await openStore("readonly")).get(key));
}

/**
 * @param {string} key
 * @param {unknown} value Undefined deletes the item.
 */
export async function saveItem(key, value) {
  const store = await openStore("readwrite");
  await (value === undefined ? awaitRequest(store.delete(key)) : awaitRequest(store.put(value, key)));
}
