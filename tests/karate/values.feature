Feature: Values

Scenario: Lenient JSON is not JavaScript
  * def id = 7
  * match { id: id, x-y: 'a', } == { "id": "id", "x-y": "a" }
  * match ({ id: id }) == { id: 7 }
  * match [1, 2].map(n => n * id) == [7, 14]

Scenario: Embedded expressions
  * def gone = null
  * def item = { sku: 'lamp' }
  * def order = { item: '#(item)', note: '##(gone)', list: ['##(gone)', '#(1 + 1)'], title: 'A #(item.sku)!' }
  * match order == { item: { sku: 'lamp' }, list: [2], title: 'A lamp!' }
  * def unknown = { a: '#(nobody)' }
  * assert unknown.a === '#' + '(nobody)'

Scenario: A string from elsewhere is not code
  * def sent = '#' + '(1 + 1)'
  * def both = ({ own: '#(2 + 2)', other: sent })
  * assert both.own === 4 && both.other === sent

Scenario: Maps and lists are held by reference
  * def order = { lines: [{ n: 1 }] }
  * def line = order.lines[0]
  * copy before = order
  * line.n = 2
  * set order.lines[] = { n: 3 }
  * def i = 1
  * set order.lines[i].n = 4
  * match order.lines[*].n == [2, 4]
  * match before == { lines: [{ n: 1 }] }
  * set order $.lines[*].n = 0
  * set order.lines[0].keep = true
  * remove order $.lines[?(!@.keep)]
  * match order == { lines: [{ n: 0, keep: true }] }

Scenario: Large numbers keep their digits
  * def order = { id: 9007199254740993 }
  * def same = karate.merge(order)
  * match same.id == 9007199254740993
  * match same.id != 9007199254740992
  * match JSON.stringify(same) contains '9007199254740993'

Scenario: Statements make variables
  * eval
    """
    var total = 0;
    function twice(n) { return 2 * n }
    for (const n of [1, 2]) total += twice(n);
    loose = total + 1;
    """
  * match [#(total), #(loose), #(twice(5))] == [6, 7, 10]
  * if (total > 5) karate.set('big', true)
  * assert big

Scenario: The configuration has run
  * match shop == { name: 'North', unit: 'cm' }
  * match answer() == 42
  * match karate.properties['shop.size'] == '3'
  * match karate.get('shop.nothing.here', 'else') == 'else'

Scenario Outline: Nothing is left of scenario <n>
  * assert typeof left === 'undefined' && ''.shout === undefined && Date.now() > 1 && shop.name == 'North'
  * eval left = 1; String.prototype.shout = () => '!'; Object.assign(Date, { now: () => 1 }); shop.name = 'South'
  * match 'a'.shout() == '!'

  Examples:
    | n |
    | 1 |
    | 2 |
    | 3 |

Scenario: Files
  * def sku = 'lamp'
  * match read('data/order.yaml') == { sku: 'lamp', count: 2, code: '007' }
  * match read('classpath:data/rows.csv') == [{ name: 'Ann, Jr', age: '3' }, { name: 'Bo', age: '' }]
  * csv typed = '\ufeffname;age\r\n\r\nBo;4\r\n'
  * match typed == [{ name: 'Bo', age: '4' }]
  * csv titled = 'People,,\nname, age,\nBo, 4,'
  * match titled == typed
  * match karate.toCsv([{ a: 'x,y', b: 1 }]) == 'a,b\n"x,y",1\n'

Scenario: XML
  * def order = <s:order xmlns:s="urn:s" id="7"><line>a</line><line>b</line></s:order>
  * match order /order/line[2] == 'b'
  * match order count(//line) == 2
  * set order /order/note/@lang = 'en'
  * match order == <order id="#string"><line>a</line><line>#notnull</line><note lang="en"/></order>
  * match karate.typeOf(order) == 'xml'

Scenario: XML that is changed through its map form stays XML
  * def order = <a><b>1</b></a>
  * order.a.b = '2'
  * set order.a.c = '3'
  * xmlstring text = order
  * match text == '<a><b>2</b><c>3</c></a>'

Scenario: Paths that select several
  * def lines = [{ n: 1 }, { n: 2, ok: false }]
  * set lines[*].ok = true
  * def key = 'n'
  * remove lines[0][key]
  * match lines == [{ ok: true }, { n: 2, ok: true }]
  * def part = { n: 2 }
  * match { all: '#(lines)' } == { all: '#(^part)', gone: '##anything' }
  * def sparse = { a: '##(absent + 1)' }
  * match sparse == {}

Scenario: Lists and maps
  * match karate.range(0, 5, 2) == [0, 2, 4]
  * match karate.distinct([1, '1', { a: 1 }, { a: 1 }, 1]) == [1, '1', { a: 1 }]
  * match karate.extractAll('a1 b22', '[a-z](\\d+)', 1) == ['1', '22']
  * match karate.lowerCase({ A: ['B'] }) == { a: ['b'] }
  * match karate.toJson({ a: null, b: [{ c: null }] }, true) == { b: [{}] }
  * match karate.urlDecode(karate.urlEncode('a b&é')) == 'a b&é'
  * match karate.urlEncode('a b') == 'a+b'
  * match karate.range(10, 6, 2) == [10, 8, 6]
  * match "it's".replace(/'/g, '') == 'its'
  * match karate.uuid() == '#regex [0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}'
  * match karate.faker.email() == '#regex [a-z.0-9]+@example\\.[a-z]+'
  * match karate.faker.randomInt(3, 4) == '#? _ == 3 || _ == 4'

Scenario: Expect
  * karate.expect({ a: [1, 2] }).to.have.property('a').that.has.length(2).and.includes(2)
  * karate.expect('lamp').to.be.a('string').and.not.equal('desk')
  * karate.expect([]).to.be.empty
  * karate.expect(5).to.be.within(1, 5)
  * karate.expect({ a: { b: 1 } }).to.have.nested.property('a.b', 1)

@fail
Scenario: Steps go on after a failure if they are told to
  * configure continueOnStepFailure = true
  * match 1 == 2
  * match 1 == 1
