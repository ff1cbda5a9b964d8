Feature: The browser

  Scenario: elements
    * def opened = call read('open.feature')
    * configure retry = { count: 60, interval: 1000 }
    * match driver.title == 'Shop'
    * match opened.heading.text == 'Shop open'

    # Locators and reads
    * match text('//h1/small') == 'open'
    * match html('{^}pen') == '<small>open</small>'
    * match text('{ul/li}two') == 'two'
    * match text('{^li:2}o') == 'two'
    * assert exists('{li}it\'s "three"')
    * assert !exists('{^}Unspoken') && !exists('{^div}Unspoken') && !exists('{}Shop open!') && !exists('#none')
    * match attribute('#name', 'name') == 'name'
    * match attribute('#name', 'title') == null
    * match enabled('#off') == false
    * match position('#pad') contains { x: '#number', width: 80, height: 30 }
    * match script('1 + 2') == 3
    * match script('var made = 4; made * 2') == 8
    * match script('#title', '_.id') == 'title'
    * match script('#title', 'function(e){ return { tag: e.tagName } }') == { tag: 'H1' }
    * match script('#title', e => e.children.length) == 1
    * match script('#title', '_.title = "t"; _.title + 1') == 't1'
    * match scriptAll('li', '_.textContent', text => text.length == 3) == ['one', 'two']

    # Elements, in the spelling of either version
    * def list = locate('#list')
    * match list.locateAll('//li') == '#[3]'
    * match list.children[1].text == 'two'
    * match list.lastChild.previousSibling.text() == 'two'
    * match list.firstChild.parent.attribute('id') == 'list'
    * match locate('#name').closest('form').attribute('id') == 'form'
    * assert !list.exists('h1') && list.enabled === true && list.nextSibling.text === 'Save'
    * match optional('#none').present == false
    * optional('#none').click().input('x')

    # Actions
    * input('#name', ['Ada', 'x', Key.BACK_SPACE])
    * input('#name', ' L', 1)
    * match value('#name') == 'Ada L'
    * clear('#name').focus()
    * keys().type('abc').press('Shift+ArrowLeft').backspace()
    * match locate('#name').value == 'ab'
    * value('#name', '"`${x}\\')
    * match value('#name') == '"`${x}\\'
    * rightOf('{}Name').clear().input('Bo')
    * leftOf('{}News').click()
    * assert script('#news', '_.checked')
    * match select('#size', 'm').value == 'm'
    * match select('#size', '{}Small').value == 's'
    * match select('#size', '{^}large').value == 'l'
    * match select('#size', 1).value == 'm'
    * driver.inputFile('#file', 'open.feature')
    * match script('#file', '_.files[0].name') == 'open.feature'
    * scroll('{button}Save').highlight()
    * click('{button}Save')
    * match text('#said') == 'saved'
    * mouse('#pad').go()
    * match text('#said') == 'over'
    * mouse().doubleClick()
    * match text('#said') == 'double'
    * input('body', Key.ESCAPE)
    * match text('#said') == 'escaped'
    * locateAll('li').forEach(item => item.click())
    * match locateAll('li') == []

    # Waits
    * click('#later')
    * match retry().text('#new') == 'four'
    * match waitForAny('#none', '#new').text == 'four'
    * match waitForResultCount('li', 1, '_.id') == ['new']
    * waitForEnabled('#off').click()
    * waitForText('#box', 'Quiet').waitUntil('!_.hidden')
    * script('setTimeout(() => window.late = { is: true }, 100)')
    * waitUntil('late.is')
    * match waitUntil(() => exists('#new') && 7) == 7
    * delay(1).waitFor('#new').click()

    # The page
    * click('#ask')
    * match driver.dialogText == 'Who?'
    * dialog(true, 'Cy')
    * waitForText('#said', 'Cy')
    * switchFrame('#frame')
    * match text('#inner') == 'Inside'
    * switchFrame(null)
    * switchFrame(0)
    * assert !exists('#title')
    * switchFrame(-1)
    * match karate.typeOf(screenshot()) == 'bytes'
    * def png = screenshot('#pad', false)
    * assert Math.abs(png[19] - 80) < 2 && Math.abs(png[23] - 30) < 2
    * click('{a}Tab')
    * switchPage('Other')
    * match driver.url contains '?tab'
    * close()
    * switchPage(0)
    * submit().input('#name', Key.ENTER)
    * match waitForUrl('other.html') contains 'name=Bo'
    * back()
    * match driver.title == 'Shop'
    * forward()
    * refresh()
    * match driver.title == 'Other'
    * driver.dimensions = { width: 700, height: 600 }
    * match driver.dimensions contains { width: 700 }

    * cookie({ name: 'a', value: 1 })
    * cookie({ name: 'b', value: 'two', httpOnly: true })
    * match cookie('b') contains { value: 'two', path: '/', httpOnly: true }
    * deleteCookie('b')
    * match driver.cookies == '#[1]'
    * clearCookies()
    * match cookie('a') == null
    * driver.url = 'about:blank'
    * cookie({ name: 'early', value: 'yes', domain: '127.0.0.1' })
    * driver '/site/karate/other.html'
    * match script('document.cookie') == 'early=yes'

  @devtools
  Scenario: nothing is left of the scenario before
    * match typeof driver + typeof click + typeof Key == 'undefinedundefinedundefined'
    * def text = 'mine'
    * call read('open.feature')
    * match text == 'mine'
    * match driver.text('small') == 'open'
    * match driver.cookies == []
    * quit()
    * match typeof click == 'undefined'
    * configure afterScenario = () => screenshot()
    * driver { type: 'chrome' }
    * match driver.url == 'about:blank'
