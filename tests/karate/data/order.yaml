sku: '#(sku)'
count: 2
code: '007'
