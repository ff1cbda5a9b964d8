function fn() {
  return { itemShape: { sku: '#string', name: '#string', cents: '#number? _ > 0' } };
}
