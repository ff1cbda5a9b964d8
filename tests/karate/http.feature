Feature: Requests

Scenario: The base URL of gatf.toml is the default
  Given path 'echo', 'a b', 'c\\/d', 'e:f/'
  And params { q: 'x&y', none: null }
  And header X-One = 1
  When method get
  Then status 200
  And match response.args == { q: 'x&y' }
  And match karate.prevRequest.url == baseUrl + '/echo/a%20b/c%2Fd/e:f/?q=x%26y'
  And match karate.prevRequest.headers['x-one'] == ['1']
  And match responseHeaders['content-TYPE'][0] == 'application/json'
  And match responseHeaders contains { 'content-type': ['application/json'] }
  And match karate.response.header('Content-Type') == 'application/json'

Scenario: A body has the type of its value
  * url baseUrl + '/echo'
  * request { b: 1.50, a: [] }
  * method post
  * match response.text == '{"b":1.50,"a":[]}'
  * match response.headers.content-type == 'application/json; charset=UTF-8'
  * configure charset = null
  * request <a b="1"/>
  * def verb = 'put'
  * method verb
  * match response contains deep { method: 'PUT', text: '<a b="1"/>', headers: { content-type: 'application/xml' } }

Scenario: A parameter is JavaScript, and a foreign cookie is seen but not sent
  * def id = 7
  * param id = [id, 8]
  * param header = 'Set-Cookie:far=1; Domain=example.com'
  * header Content-Type = 'application/x-own'
  * request karate.toBytes([72, 105])
  * path 'echo', ''
  * method post
  * match karate.prevRequest.url contains '/echo/?id=7&id=8'
  * match response.text == 'Hi'
  * match responseCookies.far.value == '1'
  * path 'echo'
  * header Content-Type = 'application/x-own'
  * request 'Hi'
  * method post
  * match response.headers contains { cookie: '#notpresent', content-type: 'application/x-own; charset=UTF-8' }

Scenario: Multipart
  * path 'echo'
  * multipart file rows = { read: 'data/rows.csv' }
  * multipart field meta = { a: 1 }
  * method post
  * match response.text contains 'name="rows"; filename="rows.csv"\r\nContent-Type: text/csv\r\n\r\nname,age'
  * match response.text contains 'Content-Type: application/json\r\n\r\n{"a":1}'

Scenario: Headers from a function, and a cookie that replaces a stored one
  * configure headers = request => ({ 'X-Signed': request.method + ' ' + karate.get('key', 'none') })
  * path 'set'
  * param header = 'Set-Cookie:visit=1'
  * method get
  * def key = 'k'
  * path 'echo'
  * cookie visit = 2
  * method delete
  * match response.headers contains { x-signed: 'DELETE k', cookie: 'visit=2' }

Scenario: Retry
  * configure retry = { interval: 1 }
  * path 'retried'
  * param fail = 2
  * retry until responseStatus == 200
  * method get

Scenario: A request from a script leaves the variables alone
  * def answer = karate.http(baseUrl).path('echo').param('a', 1).post({ n: 2 })
  * match answer.body contains { args: { a: '1' }, json: { n: 2 } }
  * match karate.get('response') == null
  * karate.waitForHttp(baseUrl + '/echo')
