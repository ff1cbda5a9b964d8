function unit() {
  return 'cm';
}

function fn() {
  const secret = 41;
  karate.properties['shop.size'] = '3';
  return { shop: { name: 'North', unit: unit() }, answer: () => secret + 1 };
}
